@echo off
rem Finds a Python to start scripts\launcher.py, which says what this does.
setlocal
set "recent=import sys; sys.exit(sys.version_info < (3, 11))"

set "python=py -3"
call %python% -c "%recent%" >nul 2>&1
if %errorlevel% equ 0 goto found
set "python=python"
call %python% -c "%recent%" >nul 2>&1
if %errorlevel% equ 0 goto found
set "python=uv run --quiet --no-project --python 3.13"
call uv --version >nul 2>&1
if %errorlevel% equ 0 goto found

echo Error: dtgui needs Python 3.11 or later, or uv. See docs\install.md. 1>&2
exit /b 1

:found
%python% "%~dp0scripts\launcher.py" %*
exit /b %errorlevel%
