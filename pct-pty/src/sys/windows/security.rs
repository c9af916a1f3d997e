//! Who this process is, and access lists that let nobody else in.

use std::ffi::c_void;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo, SDDL_REVISION_1,
    SE_FILE_OBJECT, SetNamedSecurityInfoW,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACL, DACL_SECURITY_INFORMATION, GetAce, GetSecurityDescriptorDacl, GetTokenInformation,
    OWNER_SECURITY_INFORMATION, PROTECTED_DACL_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES,
    TOKEN_INFORMATION_CLASS, TOKEN_QUERY, TokenIntegrityLevel, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::handles::{check, check_code, own, wide};

/// The system and the administrators, who can take any file, as root can.
const PRIVILEGED: [&str; 2] = ["S-1-5-18", "S-1-5-32-544"];
const ALLOWING_ENTRY: u8 = 0;

/// This process's security identifiers, as text.
struct UserIdentity {
    user: String,
    integrity: String,
}

impl UserIdentity {
    fn own() -> io::Result<&'static Self> {
        static OWN: OnceLock<UserIdentity> = OnceLock::new();
        if let Some(own) = OWN.get() {
            return Ok(own);
        }
        let own = Self { user: token_sid(TokenUser)?, integrity: token_sid(TokenIntegrityLevel)? };
        Ok(OWN.get_or_init(|| own))
    }
}

/// `class` must be one whose answer starts with a pointer to a SID.
fn token_sid(class: TOKEN_INFORMATION_CLASS) -> io::Result<String> {
    let mut token = null_mut();
    let mut answer: [PSID; 32] = [null_mut(); 32];
    let mut length = 0;
    // SAFETY: every pointer is to a live local, and `answer` has the size given. The SID lies within `answer`.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = own(token)?;
        let size = size_of_val(&answer) as u32;
        check(GetTokenInformation(token.as_raw_handle(), class, answer.as_mut_ptr().cast(), size, &mut length))?;
        sid_text(answer[0])
    }
}

/// # Safety
///
/// `sid` must be null or point to a SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: after a success `text` is a NUL-terminated string that is ours to free.
    unsafe {
        check(ConvertSidToStringSidW(sid, &mut text))?;
        let _allocation = Allocation(text.cast());
        let units: Vec<u16> = (0..).map(|at| *text.add(at)).take_while(|&unit| unit != 0).collect();
        Ok(String::from_utf16_lossy(&units))
    }
}

/// Memory that the system allocated for us.
struct Allocation(*mut c_void);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from LocalAlloc, and is freed once.
        unsafe { LocalFree(self.0) };
    }
}

/// The owner and access list for something new.
pub(super) struct Descriptor(Allocation);

impl Descriptor {
    /// Passes its list on to everything that is made in the folder.
    pub(super) fn for_folder() -> io::Result<Self> {
        let user = &UserIdentity::own()?.user;
        Self::parse(&format!("O:{user}D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)"))
    }

    /// The label keeps the same user's ordinary processes out of an elevated session.
    pub(super) fn for_pipe() -> io::Result<Self> {
        let UserIdentity { user, integrity } = UserIdentity::own()?;
        Self::parse(&format!("O:{user}D:P(A;;FA;;;{user})S:(ML;;NWNR;;;{integrity})"))
    }

    fn parse(text: &str) -> io::Result<Self> {
        let text = wide(text);
        let mut parsed = null_mut();
        // SAFETY: `text` is NUL-terminated, and the size need not be asked for.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut parsed,
                null_mut(),
            )
        })?;
        Ok(Self(Allocation(parsed)))
    }

    /// The result points into this.
    pub(super) fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.0.0, bInheritHandle: 0 }
    }

    /// Replaces the access list of a folder, and what its contents have inherited.
    pub(super) fn apply_to(&self, path: &Path) -> io::Result<()> {
        let path = wide(path);
        let mut list = null_mut();
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        // SAFETY: the descriptor is valid, `list` points into it, and `path` is NUL-terminated.
        unsafe {
            check(GetSecurityDescriptorDacl(self.0.0, &mut 0, &mut list, &mut 0))?;
            check_code(SetNamedSecurityInfoW(
                path.as_ptr(),
                SE_FILE_OBJECT,
                parts,
                null_mut(),
                null_mut(),
                list,
                null(),
            ))
        }
    }
}

/// Who has a file or a pipe.
pub(super) struct Access {
    /// Its owner is this user, the system or the administrators.
    pub is_ours: bool,
    /// Its access list lets only those in.
    pub is_private: bool,
}

impl Access {
    pub(super) fn of(object: &impl AsRawHandle) -> io::Result<Self> {
        let user = &UserIdentity::own()?.user;
        let is_trusted = |sid: String| sid == *user || PRIVILEGED.contains(&sid.as_str());
        let mut owner = null_mut();
        let mut list: *mut ACL = null_mut();
        let mut descriptor = null_mut();
        let parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        // SAFETY: the owner, the list and its entries point into the descriptor, which lives to the end of the block.
        // An entry is read as an allowing one only once its header says so.
        unsafe {
            check_code(GetSecurityInfo(
                object.as_raw_handle(),
                SE_FILE_OBJECT,
                parts,
                &mut owner,
                null_mut(),
                &mut list,
                null_mut(),
                &mut descriptor,
            ))?;
            let _allocation = Allocation(descriptor);
            let admits_no_stranger = |index: u16| {
                let mut entry: *mut ACCESS_ALLOWED_ACE = null_mut();
                GetAce(list, index.into(), (&raw mut entry).cast()) != 0
                    && ((*entry).Header.AceType != ALLOWING_ENTRY
                        || sid_text((&raw mut (*entry).SidStart).cast()).is_ok_and(is_trusted))
            };
            let is_private = !list.is_null() && (0..(*list).AceCount).all(admits_no_stranger);
            Ok(Self { is_ours: sid_text(owner).is_ok_and(is_trusted), is_private })
        }
    }
}
