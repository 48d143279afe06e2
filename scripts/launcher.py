"""What `./run` and `run.cmd` do. It uses the standard library alone.

./run [ARGS]   sets up .venv on first use, then runs `dtgui ARGS`
./run test     runs the tests, on several cores; any arguments go to pytest instead
./run check    runs ruff, mypy and the import contracts
"""

import os
import platform
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
WINDOWS = sys.platform == "win32"
BIN = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = BIN / ("python.exe" if WINDOWS else "python")

# scripts/check_platforms.py checks these against the wheels that exist.
NEEDS = {
    "Linux": "glibc 2.28 or later (2.39 on Arm) and Python 3.11 to 3.14",
    "Darwin": "macOS 13 or later and Python 3.11 to 3.13 (3.14 too on Apple silicon and macOS 14)",
    "Windows": "Windows 10 or later and the 64-bit (x64) build of Python 3.11 to 3.14",
}
# HEIC is an extra of the package only because pillow-heif's wheels are GPL. iPhones need it.
_PACKAGES = {"": ".[heic]", "[test]": ".[heic,test]"}
_SUITS = """
import sqlite3, sys
sys.exit(sqlite3.sqlite_version_info < (3, 36) or not (3, 11) <= sys.version_info[:2] <= (3, {}))
"""

# Qt's wheels leave these libraries to the system. Each is named with its Debian package.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libglib-2.0.so.0": "libglib2.0-0",
}
X11_LIBRARIES = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-randr.so.0": "libxcb-randr0",
}


def main(arguments):
    match arguments:
        case ["test", *options]:
            install("[test]")
            need_libraries(QT_LIBRARIES)
            os.chdir(ROOT)
            # Or each of the tests' many child processes would compile dtgui again.
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
            parallel = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]
            become(PYTHON, "-m", "pytest", *(options or parallel))
        case ["check", *_]:
            install("[test]")
            for check in ("ruff check .", "ruff format --check .", "mypy", "lint-imports"):
                program, *options = check.split()
                if status := subprocess.call([BIN / program, *options], cwd=ROOT):
                    sys.exit(status)
        case _:
            install("")
            has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
            if has_screen and len(arguments) <= 1 and not "".join(arguments).startswith("-"):
                need_libraries(QT_LIBRARIES | X11_LIBRARIES)
            become(PYTHON, "-P", "-m", "dtgui", *arguments)


def install(extras):
    # The stamp names what was installed, and where: a moved environment does not work.
    stamp = VENV / "installed"
    wishes = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "requirements.lock").read_bytes()
    wanted = f"{zlib.crc32(wishes)} {ROOT} "
    found = stamp.read_text("utf-8", "replace") if stamp.exists() else ""
    if found in (wanted + extras, wanted + "[test]") and PYTHON.exists():
        return
    tell(f"Setting up {VENV}. This is needed once, and takes a minute or so.")
    if (found and f" {ROOT} " not in found) or not suits([PYTHON], newest_minor_here()):
        make_environment()
    install_packages(extras)
    stamp.write_text(wanted + extras, "utf-8", "replace")


def newest_minor(system, machine, mac_version):
    """Of the Python 3 for which onnxruntime has wheels. It has left older Macs behind."""
    return 13 if system == "Darwin" and (machine == "x86_64" or mac_version < 14) else 14


def newest_minor_here():
    mac_version = int(platform.mac_ver()[0].partition(".")[0] or 0)
    return newest_minor(platform.system(), platform.machine(), mac_version)


def suits(python, newest):
    return succeeds(*python, "-c", _SUITS.format(newest))


def make_environment():
    newest = newest_minor_here()
    candidates = [[sys.executable]] + [
        ["py", f"-3.{minor}"] if WINDOWS else [f"python3.{minor}"]
        for minor in range(newest, 10, -1)
    ]
    python = next((one for one in candidates if suits(one, newest)), None)
    shutil.rmtree(VENV, ignore_errors=True)
    if shutil.which("uv"):
        choice = ["--python-preference", "only-managed", "--python", "3.13"]
        if python:
            asked = [*python, "-c", "import os, sys; os.write(1, os.fsencode(sys.executable))"]
            choice = ["--python", os.fsdecode(subprocess.check_output(asked))]
        if subprocess.call(["uv", "venv", "--quiet", "--seed", *choice, VENV]):
            fail(f"uv could not make an environment. {needs()}")
        return
    # A Python newer than any that is known to work gets its chance: wheels may have come since.
    if not python and not suits([sys.executable], 99):
        fail("dtgui needs a Python with SQLite 3.36 or later. Install uv, which brings one.")
    if subprocess.call([*(python or [sys.executable]), "-m", "venv", VENV], stdout=sys.stderr):
        shutil.rmtree(VENV, ignore_errors=True)
        fail("Python cannot make an environment. On Debian or Ubuntu, install python3-venv.")


def install_packages(extras):
    """The locked versions or, on a system for which they have no wheels, the newest that do."""
    if shutil.which("uv"):
        command = ["uv", "pip", "install", "--python", PYTHON]
    else:
        command = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
    # Wheels only: building Qt or OpenCV from source takes an hour, and seldom works.
    command += ["--quiet", "--only-binary", ":all:", "--editable", _PACKAGES[extras]]
    if succeeds(*command, "--constraint", "requirements.lock"):
        return
    tell("The versions in requirements.lock did not install. Trying the newest that fit here.")
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        fail(f"The libraries did not install, for the reason above. {needs()}")


def needs():
    wanted = NEEDS.get(platform.system(), "Linux, macOS or Windows")
    return (
        f"dtgui needs the internet for its first run, {wanted}. This is Python "
        f"{platform.python_version()} on {platform.platform()}. See docs/install.md."
    )


def need_libraries(libraries):
    ldconfig = shutil.which("ldconfig", path=f"{os.environ.get('PATH', '')}:/sbin:/usr/sbin")
    if sys.platform != "linux" or not ldconfig:
        return
    known = subprocess.run([ldconfig, "-p"], capture_output=True).stdout.decode(errors="replace")
    missing = [package for name, package in libraries.items() if known and name not in known]
    if not missing:
        return
    tell(f"Installing system libraries for Qt: {' '.join(missing)}")
    as_root = ["sudo", "-n"] if os.geteuid() else []
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    succeeds(*apt, "update")
    if not succeeds(*apt, "install", "-y", *missing):
        command = f"sudo apt install {' '.join(missing)}"
        fail(f"Qt lacks system libraries. On Debian or Ubuntu: {command}")


def become(*command):
    if not WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the child too, which handles it
    sys.exit(subprocess.call(command))


def succeeds(*command):
    try:
        return not subprocess.run(command, cwd=ROOT, capture_output=True).returncode
    except OSError:
        return False


def tell(message):
    print(message, file=sys.stderr, flush=True)


def fail(message):
    sys.exit(f"Error: {message}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
