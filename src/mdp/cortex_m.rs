//! The inner sum of `kernel`, for a Cortex-M with a floating-point unit.
//!
//! It loads several words at once, and uses VMLA, which rounds the product and so gives the same
//! bits as a multiply and an add. The compiler uses neither. The board tests compare it with the
//! host's loop.

#![allow(unsafe_code)]

/// Σ P·(h′ − `own`) over `count` transitions, in order. Moves both pointers past them.
///
/// # Safety
///
/// Both pointers are valid for `count` items, and each successor is an index into `values`.
#[inline(always)]
pub unsafe fn mean_change(
    (next, probability): (&mut *const u32, &mut *const f32),
    count: usize,
    values: *const f32,
    own: f32,
) -> f32 {
    // Adding to −0 changes no number's bits.
    let mut total = -0.0f32;
    // SAFETY: it reads those items and values only, and declares each register that it writes.
    unsafe {
        core::arch::asm!(
            // Rust takes no floating-point operands on this target, so they come through `a` and `b`.
            "vmov s8, s9, {a}, {b}",
            "subs {left}, {left}, #4",
            "bcc 3f",
            "2:",
            "vldmia {probability}!, {{s4-s7}}",
            "ldrd {a}, {b}, [{next}], #8",
            "ldr {a}, [{values}, {a}, lsl #2]",
            "ldr {b}, [{values}, {b}, lsl #2]",
            "vmov s0, s1, {a}, {b}",
            "ldrd {a}, {b}, [{next}], #8",
            "ldr {a}, [{values}, {a}, lsl #2]",
            "ldr {b}, [{values}, {b}, lsl #2]",
            "vmov s2, s3, {a}, {b}",
            "vsub.f32 s0, s0, s8",
            "vsub.f32 s1, s1, s8",
            "vsub.f32 s2, s2, s8",
            "vsub.f32 s3, s3, s8",
            "vmla.f32 s9, s4, s0",
            "vmla.f32 s9, s5, s1",
            "vmla.f32 s9, s6, s2",
            "vmla.f32 s9, s7, s3",
            "subs {left}, {left}, #4",
            "bcs 2b",
            // Bit 1 of what is left goes to the carry flag, and bit 0 to the sign.
            "3:",
            "lsls {left}, {left}, #31",
            "bcc 4f",
            "vldmia {probability}!, {{s4-s5}}",
            "ldrd {a}, {b}, [{next}], #8",
            "ldr {a}, [{values}, {a}, lsl #2]",
            "ldr {b}, [{values}, {b}, lsl #2]",
            "vmov s0, s1, {a}, {b}",
            "vsub.f32 s0, s0, s8",
            "vsub.f32 s1, s1, s8",
            "vmla.f32 s9, s4, s0",
            "vmla.f32 s9, s5, s1",
            "4:",
            "bpl 5f",
            "vldmia {probability}!, {{s4}}",
            "ldr {a}, [{next}], #4",
            "ldr {a}, [{values}, {a}, lsl #2]",
            "vmov s0, {a}",
            "vsub.f32 s0, s0, s8",
            "vmla.f32 s9, s4, s0",
            "5:",
            "vmov {b}, s9",
            left = inout(reg) count => _,
            next = inout(reg) *next,
            probability = inout(reg) *probability,
            values = in(reg) values,
            a = inout(reg) own => _,
            b = inout(reg) total,
            out("s0") _, out("s1") _, out("s2") _, out("s3") _,
            out("s4") _, out("s5") _, out("s6") _, out("s7") _,
            out("s8") _, out("s9") _,
            options(nostack, readonly),
        );
    }
    total
}
