//! Turning C's pointers into references, with the checks that are possible.

use core::ffi::c_void;
use core::slice;

use crate::error::require;
use crate::{Error, Image, Result, Word};

#[inline(always)]
fn check<T>(pointer: *const T) -> Result<()> {
    require(!pointer.is_null(), Error::NullPointer)?;
    require(pointer.is_aligned(), Error::Misaligned)
}

/// Gives what `check` does, but works out its error apart. A Cortex-M0 would otherwise load every
/// error's code on the way to success.
#[inline(always)]
pub fn rarely_refused<T>(check: impl Fn() -> Result<T>) -> Result<T> {
    #[cold]
    #[inline(never)]
    fn error_of<T>(check: impl Fn() -> Result<T>) -> Error {
        check().err().unwrap_or(Error::BadArgument)
    }
    check().map_err(|_| error_of(check))
}

/// A struct, to read.
#[inline(always)]
pub unsafe fn shared<'a, T>(pointer: *const T) -> Result<&'a T> {
    check(pointer).map(|()| unsafe { &*pointer })
}

/// C may lend memory that it has never written, which Rust must not take for numbers. The compiler
/// has to assume that this empty statement writes to it, so afterwards it holds some fixed bits.
/// It costs no instruction. Miri skips it, and so finds any read that comes before a real write.
#[inline(always)]
fn take_as_written<T>(_pointer: *mut T) {
    // SAFETY: there is no instruction.
    #[cfg(not(any(miri, target_family = "wasm")))]
    unsafe {
        core::arch::asm!("/* {0} */", in(reg) _pointer.cast::<u8>(), options(nostack, preserves_flags));
    }
}

/// An output to write. `T` is valid for any bits.
#[inline(always)]
pub unsafe fn exclusive<'a, T>(pointer: *mut T) -> Result<&'a mut T> {
    check(pointer)?;
    take_as_written(pointer);
    Ok(unsafe { &mut *pointer })
}

/// An output that may be null, which goes to `unwanted` instead.
#[inline(always)]
pub unsafe fn optional<T>(pointer: *mut T, unwanted: &mut T) -> Result<&mut T> {
    if pointer.is_null() { Ok(unwanted) } else { unsafe { exclusive(pointer) } }
}

/// What a handle points to, at the start of the caller's memory.
#[repr(C)]
struct Sealed<T> {
    /// [`SEAL`], or 0 once the rest of the memory has been overwritten.
    seal: u32,
    object: T,
}

/// Bits that other contents of the memory are unlikely to have.
const SEAL: u32 = 0x5ea1_ed17;

/// The object behind a handle, to read.
#[inline(always)]
pub unsafe fn live<'a, T>(handle: *const T) -> Result<&'a T> {
    let sealed = unsafe { shared(handle.cast::<Sealed<T>>()) }?;
    require(sealed.seal != 0, Error::DeadHandle)?;
    Ok(&sealed.object)
}

/// The object behind a handle, to change.
#[inline(always)]
pub unsafe fn live_mut<'a, T>(handle: *mut T) -> Result<&'a mut T> {
    check(handle.cast::<Sealed<T>>())?;
    let sealed = unsafe { &mut *handle.cast::<Sealed<T>>() };
    require(sealed.seal != 0, Error::DeadHandle)?;
    Ok(&mut sealed.object)
}

/// Makes every call on a handle in this memory fail, if it holds one. It is for an `init` that
/// cannot find its refusal without writing to the memory.
pub unsafe fn break_seal(memory: *mut Word) {
    if check(memory).is_ok() {
        unsafe { memory.cast::<u32>().write(0) };
    }
}

/// An input array, which may be null if it is empty.
#[inline(always)]
pub unsafe fn items<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check(pointer)?;
    require(count <= isize::MAX as usize / size_of::<T>(), Error::BadArgument)?;
    Ok(unsafe { slice::from_raw_parts(pointer, count) })
}

/// An output array.
#[inline(always)]
pub unsafe fn items_mut<'a, T>(pointer: *mut T, count: usize) -> Result<&'a mut [T]> {
    check(pointer)?;
    require(count <= isize::MAX as usize / size_of::<T>(), Error::BadArgument)?;
    take_as_written(pointer);
    Ok(unsafe { slice::from_raw_parts_mut(pointer, count) })
}

/// The caller's memory.
#[inline(always)]
pub unsafe fn words<'a>(memory: *mut Word, bytes: usize) -> Result<&'a mut [Word]> {
    unsafe { items_mut(memory, bytes / size_of::<Word>()) }
}

/// The top bits of a size that SURMISE_ALREADY_CHECKED made. No real size has them, and nor has a
/// small negative number, such as a failed read gives.
const CHECKED_MARK: usize = 0b10 << (usize::BITS - 2);

fn is_marked_checked(bytes: usize) -> bool {
    bytes >> (usize::BITS - 2) == CHECKED_MARK >> (usize::BITS - 2)
}

/// The words in an image of so many bytes, with or without that mark.
pub fn image_length(bytes: usize) -> usize {
    (if is_marked_checked(bytes) { bytes - CHECKED_MARK } else { bytes }) / size_of::<u32>()
}

/// An image's words, not yet checked.
pub unsafe fn image_words<'a>(image: *const c_void, bytes: usize) -> Result<&'a [u32]> {
    check(image.cast::<u32>())?;
    unsafe { items(image.cast(), image_length(bytes)) }
}

/// A checked image; an `interface_id` of 0 accepts any.
pub unsafe fn image<'a>(
    image: *const c_void,
    bytes: usize,
    interface_id: u32,
) -> Result<Image<'a>> {
    let words = unsafe { image_words(image, bytes) }?;
    Image::open(words, is_marked_checked(bytes))?.require_interface(interface_id)
}

/// The size that a struct claims in its first field.
unsafe fn claimed_size<T>(pointer: *const T) -> Result<usize> {
    check(pointer.cast::<u32>())?;
    let size = unsafe { *pointer.cast::<u32>() } as usize;
    require(size >= size_of::<u32>() && size.is_multiple_of(4), Error::BadArgument)?;
    require(size <= size_of::<T>(), Error::NewerFormat).map(|()| size)
}

/// Options, with defaults for a null pointer and for the fields that a shorter struct lacks.
/// `T` is `repr(C)`, starts with its size, and is valid for any bits.
pub unsafe fn options<T: Copy + Default>(pointer: *const T) -> Result<T> {
    let mut options = T::default();
    if !pointer.is_null() {
        let size = unsafe { claimed_size(pointer) }?;
        unsafe { (&raw mut options).cast::<u8>().copy_from_nonoverlapping(pointer.cast(), size) };
    }
    Ok(options)
}

/// A result struct that has been checked and can be filled in.
pub struct Record<T> {
    pointer: *mut T,
    size: usize,
}

impl<T: Copy> Record<T> {
    /// `T` is `repr(C)` and starts with its size.
    pub unsafe fn new(pointer: *mut T) -> Result<Self> {
        Ok(Self { pointer, size: unsafe { claimed_size(pointer) }? })
    }

    /// Writes the fields that the caller's struct has, except its size.
    pub fn write(self, value: T) {
        const SKIP: usize = size_of::<u32>();
        // SAFETY: `new` found the claimed size to be between SKIP and `T`'s.
        unsafe {
            let source = (&raw const value).cast::<u8>().add(SKIP);
            self.pointer.cast::<u8>().add(SKIP).copy_from_nonoverlapping(source, self.size - SKIP);
        }
    }
}

/// Makes an object whose handle takes the first `RESERVED` words of the caller's memory, and
/// lends it the rest. The reserve is the same on every target, with room to grow.
///
/// The memory may hold a live object, so `make` refuses before it writes, or see [`break_seal`].
#[inline(always)]
pub unsafe fn place<const RESERVED: usize, T>(
    memory: *mut Word,
    bytes: usize,
    out: *mut *mut T,
    make: impl FnOnce(&'static mut [Word]) -> Result<T>,
) -> Result<()> {
    const { assert!(size_of::<Sealed<T>>() <= RESERVED * size_of::<Word>()) };
    const { assert!(align_of::<T>() <= size_of::<Word>()) };
    let out = unsafe { exclusive(out) }?;
    let (handle, rest) =
        (unsafe { words(memory, bytes) }?).split_at_mut_checked(RESERVED).unwrap_or_default();
    // The wrong image is reported first, since it explains why the memory does not fit.
    let object = make(rest)?;
    require(!handle.is_empty(), Error::TooLittleMemory)?;
    let handle = handle.as_mut_ptr().cast::<Sealed<T>>();
    unsafe { handle.write(Sealed { seal: SEAL, object }) };
    *out = handle.cast();
    Ok(())
}

/// Writes the answer of a getter.
#[inline(always)]
pub unsafe fn answer<H, T>(
    handle: *const H,
    out: *mut T,
    get: impl FnOnce(&H) -> Result<T>,
) -> super::status::surmise_status {
    super::status::status(|| {
        let out = unsafe { exclusive(out) }?;
        *out = get(unsafe { live(handle) }?)?;
        Ok(())
    })
}

/// Checks a builder's two outputs, then fills them with the image that `finish` makes.
pub unsafe fn hand_over(
    image: *mut *const core::ffi::c_void,
    image_bytes: *mut usize,
    finish: impl FnOnce() -> Result<&'static [u32]>,
) -> Result<()> {
    let (image, image_bytes) = unsafe { (exclusive(image)?, exclusive(image_bytes)?) };
    let words = finish()?;
    (*image, *image_bytes) = (words.as_ptr().cast(), size_of_val(words));
    Ok(())
}
