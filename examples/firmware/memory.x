/* QEMU's mps2-an386 has more; this is what the firmware may use. */
MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 64K
    RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
