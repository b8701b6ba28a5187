@echo off
rem Runs byheart from this checkout on Windows, as scripts/byheart does elsewhere.
setlocal
for %%I in ("%~dp0..") do set "root=%%~fI"

fc /b "%root%\uv.lock" "%root%\.venv\synced.lock" >nul 2>&1 || call :sync 1>&2 <nul
if errorlevel 1 exit /b 1
"%root%\.venv\Scripts\byheart.exe" %*
exit /b %errorlevel%

:sync
set "uv=uv"
where /q uv || set "uv=%root%\.tools\Scripts\uv.exe"
"%uv%" --version >nul 2>&1 || call :install_uv
if errorlevel 1 exit /b 1
rem The search models run only on these versions. uv finds one, or downloads it.
if not exist "%root%\.venv" "%uv%" venv --quiet --no-project --python ">=3.11,<3.15" "%root%\.venv"
set "UV_PROJECT_ENVIRONMENT=%root%\.venv"
"%uv%" sync --quiet --project "%root%" --frozen --inexact --no-dev || exit /b 1
copy /y /b "%root%\uv.lock" "%root%\.venv\synced.lock" >nul
exit /b 0

:install_uv
echo Installing uv into .tools
py -3 -m venv "%root%\.tools" 2>nul || python -m venv "%root%\.tools"
if errorlevel 1 (
    echo byheart needs Python 3.11 or later on PATH: https://www.python.org/downloads/
    exit /b 1
)
"%root%\.tools\Scripts\python.exe" -m pip install --quiet uv
exit /b %errorlevel%
