"""Checks that what `./run` asks for has wheels on each system that it claims. It needs uv.

Nothing is installed or run. The table that it prints is the one in docs/install.md.
"""

import os
import subprocess
import sys

from launcher import ROOT, newest_minor

# The title, uv's name for the platform, and the version of macOS.
SYSTEMS = [
    ("Windows, x64", "x86_64-pc-windows-msvc", 0),
    ("macOS 15, Apple silicon", "aarch64-apple-darwin", 15),
    ("macOS 14, Apple silicon", "aarch64-apple-darwin", 14),
    ("macOS 13, Apple silicon", "aarch64-apple-darwin", 13),
    ("macOS 15, Intel", "x86_64-apple-darwin", 15),
    ("macOS 13, Intel", "x86_64-apple-darwin", 13),
    ("Linux, x64, glibc 2.34", "x86_64-manylinux_2_34", 0),
    ("Linux, x64, glibc 2.28", "x86_64-manylinux_2_28", 0),
    ("Linux, Arm, glibc 2.39", "aarch64-manylinux_2_39", 0),
    ("Linux, Arm, glibc 2.31", "aarch64-manylinux_2_31", 0),
]
# The last Qt that has wheels for it, 6.8.0, crashes with NumPy 2.
UNSUPPORTED = {"aarch64-manylinux_2_31"}
MINORS = range(11, 16)


def resolves(target, mac_version, minor, *options):
    command = ["uv", "pip", "compile", "pyproject.toml", "--extra=test", "--extra=heic"]
    command += ["--only-binary=:all:"]
    command += [f"--python-platform={target}", f"--python-version=3.{minor}", *options]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{mac_version or 13}.0"}
    return not subprocess.run(command, cwd=ROOT, env=environment, capture_output=True).returncode


def outcome(*platform):
    if resolves(*platform, "--constraint=requirements.lock"):
        return "locked"
    return "other" if resolves(*platform) else "none"


def main():
    wrong = []
    print("| System |", " | ".join(f"3.{minor}" for minor in MINORS), "|")
    print("|---" * (len(MINORS) + 1) + "|")
    for title, target, mac_version in SYSTEMS:
        newest = newest_minor("Darwin" if mac_version else "", target.split("-")[0], mac_version)
        outcomes = {minor: outcome(target, mac_version, minor) for minor in MINORS}
        print(f"| {title} |", " | ".join(outcomes.values()), "|", flush=True)
        if target in UNSUPPORTED:
            newest = 0
        wrong += [
            f"{title} with Python 3.{minor}"
            for minor, found in outcomes.items()
            if (found != "none") != (minor <= newest)
        ]
    if wrong:
        sys.exit(f"scripts/launcher.py is wrong about: {'; '.join(wrong)}.")


if __name__ == "__main__":
    main()
