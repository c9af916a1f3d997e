@echo off
rem pct's hooks for cmd.exe. The settings are in variables whose names start with __pct_.
rem
rem cmd.exe runs nothing at its prompt, so this loop takes the prompt's place. Whatever aborts a batch file ends the
rem shell too, which pct sees: no command is left without an end.
rem
rem Each round reports the directory and variables, prints the end mark and reads a line. Text on it is a person's
rem command. After an empty line, the request file holds a program's, if its first line has an id that is new.

"%SystemRoot%\System32\chcp.com" 65001 >nul
set __pct_count=0
set __pct_code=0
set __pct_done=
set __pct_back=
set __pct_line=
set __PCT_RESTORE=

:prompt
call :report 2>nul
set "__pct_body=E;%__pct_code%"
call :mark
set /p "__pct_line=%CD%>"
setlocal EnableDelayedExpansion
if not "!__pct_line!"=="" goto person
endlocal
set __pct_head=
set /p __pct_head=<"%__pct_request%"
if not defined __pct_head goto prompt
set "__pct_head=%__pct_head:~5,10%"
if "%__pct_head%"=="%__pct_done%" goto prompt
set "__pct_done=%__pct_head%"
rem cmd.exe reads a batch file while it runs it, so it gets a copy. A failed one must not leave the last in its place.
if exist "%__pct_command%" del "%__pct_command%"
copy /y /b "%__pct_request%" "%__pct_command%" >nul
set "__pct_pager=%GIT_PAGER%"
set GIT_PAGER=cat
set "__pct_body=S;%__pct_head%"
call :run
if "%GIT_PAGER%"=="cat" set "GIT_PAGER=%__pct_pager%"
if defined __pct_back cd /d "%__pct_back%"
set __pct_back=
goto prompt

:person
>"!__pct_command!" echo(!__pct_line!
endlocal
call :report 2>nul
set __pct_line=
set __pct_body=P
call :run
goto prompt

:run
call :mark
rem Many built-in commands leave the error level alone, and would be given the last command's.
set __pct_code=
call :succeed
call :command
@if not defined __pct_code set __pct_code=%errorlevel%
@echo off
exit /b

rem This is a routine of its own because Wine skips the rest of one that calls a file by a variable.
:command
call "%%__pct_command%%"
@exit /b

:succeed
exit /b 0

:report
call :list >"%__pct_report%"
exit /b

:list
echo :cwd
cd
set
echo :end
exit /b

rem The pipe is opened before the mark is printed, so that the server finds it open.
:mark
set /a __pct_count+=1
call :wait <"%__pct_release%"
exit /b

:wait
echo %__pct_opening%%__pct_nonce%;%__pct_count%;%__pct_body%.
set /p __pct_answer=
exit /b
