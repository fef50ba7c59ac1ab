//! What any image can tell about itself.

use core::ffi::{CStr, c_char, c_void};

use super::boundary::{self, exclusive, live_mut, place};
use super::status::{progress, status, surmise_status, surmise_word};
use crate::error::{OrRefuse, require};
use crate::{Error, Image, ImageCheck, Names, Result, Word};

unsafe fn names<'a>(image: *const c_void, bytes: usize) -> Result<Names<'a>> {
    Image::unverified(unsafe { boundary::image_words(image, bytes) }?)?.names()
}

/// A check of an image's CRC that is under way.
pub struct surmise_image_check(ImageCheck<'static>);

/// Starts to check an image in slices, reading only its header. Takes
/// SURMISE_IMAGE_CHECK_MEMORY_WORDS of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_image_check_init(
    image: *const c_void,
    image_bytes: usize,
    memory: *mut surmise_word,
    memory_bytes: usize,
    check: *mut *mut surmise_image_check,
) -> surmise_status {
    status(|| unsafe {
        let started = ImageCheck::new(boundary::image_words(image, image_bytes)?)?;
        place::<8, _>(memory, memory_bytes, check, |_| Ok(surmise_image_check(started)))
    })
}

/// Reads about `budget` bytes, and at the end gives SURMISE_OK or SURMISE_DAMAGED_IMAGE. After
/// SURMISE_OK, give the image's size as SURMISE_ALREADY_CHECKED(image_bytes).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_image_check_run(
    check: *mut surmise_image_check,
    budget: u32,
) -> surmise_status {
    progress(|| unsafe { live_mut(check) }?.0.run(budget))
}

/// Checks an image's CRC, and gives the bytes of memory that its `init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_image_memory_bytes(
    image: *const c_void,
    image_bytes: usize,
    out: *mut usize,
) -> surmise_status {
    status(|| unsafe {
        let words = boundary::image(image, image_bytes, 0)?.memory_words();
        *exclusive(out)? = words.checked_mul(size_of::<Word>()).or_refuse(Error::TooLarge)?;
        Ok(())
    })
}

/// Checks an image's CRC, and gives the hash of its names and their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_image_interface_id(
    image: *const c_void,
    image_bytes: usize,
    out: *mut u32,
) -> surmise_status {
    status(|| unsafe {
        *exclusive(out)? = boundary::image(image, image_bytes, 0)?.interface_id();
        Ok(())
    })
}

/// Counts the names in one of an image's lists, such as SURMISE_NAMES_VARIABLES.
/// An image without names gives SURMISE_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_names_count(
    image: *const c_void,
    image_bytes: usize,
    list: u32,
    out: *mut u32,
) -> surmise_status {
    status(|| unsafe {
        *exclusive(out)? = names(image, image_bytes)?.count(list)?;
        Ok(())
    })
}

/// Points at a name: UTF-8, ending in a zero byte, inside the image.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_names_get(
    image: *const c_void,
    image_bytes: usize,
    list: u32,
    index: u32,
    out: *mut *const c_char,
) -> surmise_status {
    status(|| unsafe {
        *exclusive(out)? = names(image, image_bytes)?.bytes(list, index)?.as_ptr().cast();
        Ok(())
    })
}

/// Finds the index of a name, spelled as in the model file, by linear search.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surmise_names_find(
    image: *const c_void,
    image_bytes: usize,
    list: u32,
    name: *const c_char,
    out: *mut u32,
) -> surmise_status {
    status(|| unsafe {
        require(!name.is_null(), Error::NullPointer)?;
        *exclusive(out)? =
            names(image, image_bytes)?.find(list, CStr::from_ptr(name).to_bytes())?;
        Ok(())
    })
}
