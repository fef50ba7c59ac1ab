//! The inner loops of [`log_kernel`](super::log_kernel), for a Cortex-M with no floating-point unit.
//!
//! They keep their constants in the high registers, and round by the carry flag. The compiler does
//! neither, and takes half as long again. The board tests compare them with the host's loops.

#![allow(unsafe_code)]

use crate::number::logarithm::Log;
use crate::number::logarithm_tables::{SUM_SHIFT, SUMS};

/// Writes `rows` cells, each the sum of `terms` products.
///
/// # Safety
///
/// Neither count is 0. `job` has the pointers to the cells, the left and right tables, and an offset
/// for each product. Each offset is inside its table, and below
/// [`INTEGER_OFFSET_LIMIT`](super::plan::INTEGER_OFFSET_LIMIT).
#[unsafe(naked)]
pub unsafe extern "C" fn rows(job: *const [*const u32; 4], rows: usize, terms: usize) {
    // r3 to r6 have the job, r7 a row's sum, and ip the end of the cells.
    core::arch::naked_asm!(
        // Both offsets become bytes in one shift.
        ".macro surmise_product result",
        "ldmia r6!, {{r0}}",
        "lsls r0, r0, #2",
        "uxth r1, r0",
        "lsrs r0, r0, #16",
        "ldr r1, [r4, r1]",
        "ldr r0, [r5, r0]",
        "adds \\result, r0, r1",
        ".endm",
        // Settles the sum, stores it, and goes back for another row if there is one.
        ".macro surmise_store again",
        "asrs r0, r7, #{range_bits}",
        "beq 8f",
        "bmi 8f",
        "ldr r7, ={zero}",
        "8:",
        "stmia r3!, {{r7}}",
        "cmp r3, ip",
        "bne \\again",
        ".endm",

        "push {{r4-r7, lr}}",
        "ldmia r0!, {{r3-r6}}",
        "lsls r1, r1, #2",
        "adds r1, r1, r3",
        "mov ip, r1",
        "cmp r2, #1",
        "bne 3f",
        "2:",
        "surmise_product r7",
        "surmise_store 2b",
        "pop {{r4-r7, pc}}",

        // r8 has the table of sums, r9 its last index, r10 the bytes of a row's offsets, and lr their end.
        "3:",
        "lsls r2, r2, #2",
        "mov r0, r8",
        "mov r1, r9",
        "mov r7, r10",
        "push {{r0, r1, r7}}",
        "mov r10, r2",
        "ldr r0, ={sums}",
        "mov r8, r0",
        "ldr r0, ={last}",
        "mov r9, r0",
        "mov lr, r6",
        "4:",
        "add lr, r10",
        "surmise_product r7",
        "5:",
        "surmise_product r1",
        // r7 takes the larger term, and r0 the gap.
        "subs r0, r1, r7",
        "bge 6f",
        "mov r7, r1",
        "rsbs r0, r0, #0",
        "6:",
        "lsrs r1, r0, #{shift}",
        "cmp r1, r9",
        "bhs 7f",
        "lsls r1, r1, #1",
        "add r1, r8",
        "ldrh r2, [r1]",
        "ldrh r1, [r1, #2]",
        "subs r7, r7, r2",
        "subs r2, r2, r1",
        "lsls r0, r0, #(32 - {shift})",
        "lsrs r0, r0, #(32 - {shift})",
        "muls r0, r2, r0",
        "lsrs r0, r0, #{shift}",
        "adcs r7, r7, r0",
        "7:",
        "cmp r6, lr",
        "bne 5b",
        "surmise_store 4b",
        "pop {{r0-r2}}",
        "mov r8, r0",
        "mov r9, r1",
        "mov r10, r2",
        "pop {{r4-r7, pc}}",
        ".ltorg",
        ".purgem surmise_product",
        ".purgem surmise_store",
        range_bits = const Log::RANGE.ilog2(),
        zero = const Log::ZERO.0,
        shift = const SUM_SHIFT,
        last = const SUMS.len() - 1,
        sums = sym SUMS,
    )
}
