//! Starts a program that inherits no handle of ours. The standard library passes on every inheritable
//! one, among them the pipes of the agent and of its shell, and the agent waits until those close.

#![allow(unsafe_code, reason = "the standard library has no stable way to choose the handles")]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::{env, io, iter, ptr};

use windows_sys::Win32::Foundation::{
    CloseHandle, HANDLE_FLAG_INHERIT, STILL_ACTIVE, SetHandleInformation,
};
use windows_sys::Win32::System::Threading as win;

/// Stands in for the standard library's `Child`.
pub struct Detached(OwnedHandle);

impl Detached {
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let (process, mut code) = (self.0.as_raw_handle(), 0);
        // SAFETY: the handle is open, and the pointer is to a local.
        check(unsafe { win::GetExitCodeProcess(process, &mut code) })?;
        Ok((code.cast_signed() != STILL_ACTIVE).then(|| ExitStatus::from_raw(code)))
    }
}

pub fn spawn_detached(command: &mut Command) -> io::Result<Detached> {
    // Given a bare name, CreateProcessW would look in the current folder, which may be a clone.
    let program = which::which_global(command.get_program()).map_err(io::Error::other)?;
    let mut line = command_line(iter::once(program.as_os_str()).chain(command.get_args()));
    let variables = environment(command);
    let folder = command.get_current_dir().map(|folder| terminated(folder.as_os_str()));
    // Without it the child would get its hidden console, and take that for a person's terminal.
    let null = File::options().read(true).write(true).open(r"\\.\NUL")?;
    let handle = null.as_raw_handle();
    let flags =
        super::HIDDEN_CONSOLE | win::CREATE_UNICODE_ENVIRONMENT | win::EXTENDED_STARTUPINFO_PRESENT;

    let mut startup = win::STARTUPINFOEXW::default();
    let info = &mut startup.StartupInfo;
    (info.cb, info.dwFlags) = (size_of::<win::STARTUPINFOEXW>() as u32, win::STARTF_USESTDHANDLES);
    (info.hStdInput, info.hStdOutput, info.hStdError) = (handle, handle, handle);
    let mut child = win::PROCESS_INFORMATION::default();
    // SAFETY: each pointer is to a local that outlives the calls, each text ends in a zero, and the
    // attribute list has the size that Windows asked for.
    unsafe {
        check(SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))?;
        let mut size = 0;
        win::InitializeProcThreadAttributeList(ptr::null_mut(), 1, 0, &mut size);
        let mut list = vec![0_usize; size.div_ceil(size_of::<usize>())];
        startup.lpAttributeList = list.as_mut_ptr().cast();
        check(win::InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &mut size))?;
        let started = check(win::UpdateProcThreadAttribute(
            startup.lpAttributeList,
            0,
            win::PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize,
            (&raw const handle).cast(),
            size_of_val(&handle),
            ptr::null_mut(),
            ptr::null(),
        ))
        .and_then(|()| {
            check(win::CreateProcessW(
                ptr::null(),
                line.as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                true.into(),
                flags,
                variables.as_ptr().cast(),
                folder.as_ref().map_or(ptr::null(), Vec::as_ptr),
                (&raw const startup).cast(),
                &mut child,
            ))
        });
        win::DeleteProcThreadAttributeList(startup.lpAttributeList);
        started?;
        CloseHandle(child.hThread);
        Ok(Detached(OwnedHandle::from_raw_handle(child.hProcess)))
    }
}

fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn terminated(text: &OsStr) -> Vec<u16> {
    text.encode_wide().chain([0]).collect()
}

/// Backslashes count as they stand, except before a quote, where each must be doubled.
fn command_line<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<u16> {
    const QUOTE: u16 = b'"' as u16;
    const BACKSLASH: u16 = b'\\' as u16;
    let mut line = Vec::new();
    for word in words {
        let is_plain = !word.is_empty() && !word.to_string_lossy().contains([' ', '\t', '"']);
        line.extend((!line.is_empty()).then_some(u16::from(b' ')));
        line.extend((!is_plain).then_some(QUOTE));
        let mut backslashes = 0;
        for unit in word.encode_wide() {
            if unit == QUOTE {
                line.extend(iter::repeat_n(BACKSLASH, backslashes + 1));
            }
            backslashes = if unit == BACKSLASH { backslashes + 1 } else { 0 };
            line.push(unit);
        }
        if !is_plain {
            line.extend(iter::repeat_n(BACKSLASH, backslashes).chain([QUOTE]));
        }
    }
    line.push(0);
    line
}

/// Ours with the command's changes, sorted by name in any letter case, as Windows wants them.
fn environment(command: &Command) -> Vec<u16> {
    let own = env::vars_os().map(|(name, value)| (name, Some(value)));
    let changes = command.get_envs().map(|(name, value)| (name.into(), value.map(Into::into)));
    let all: BTreeMap<_, _> = own
        .chain(changes)
        .map(|(name, value)| (name.to_ascii_uppercase(), value.map(|value| [name, value])))
        .collect();
    let pairs = all.into_values().flatten().map(|pair| pair.join(OsStr::new("=")));
    pairs.flat_map(|pair| terminated(&pair)).chain([0, 0]).collect()
}
