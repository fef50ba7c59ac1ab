// Every error: its Rust name, its C code and name, and its text. Both the
// library and the header generator include this file. Codes never change.
errors! {
    NullPointer = -1, SURMISE_NULL_POINTER, "a required pointer is null";
    BadArgument = -2, SURMISE_BAD_ARGUMENT, "an argument or option is not valid";
    OutOfRange = -3, SURMISE_OUT_OF_RANGE, "an index is out of range";
    TooLittleMemory = -4, SURMISE_TOO_LITTLE_MEMORY, "the memory or buffer is too small";
    Misaligned = -5, SURMISE_MISALIGNED, "a pointer is misaligned";
    DamagedImage = -6, SURMISE_DAMAGED_IMAGE, "the image is damaged";
    NewerFormat = -7, SURMISE_NEWER_FORMAT, "the format is newer than this library";
    WrongModel = -8, SURMISE_WRONG_MODEL, "the image or snapshot is of another model";
    WrongKind = -9, SURMISE_WRONG_KIND, "the image or snapshot is for another kind of object";
    ImpossibleEvidence = -10, SURMISE_IMPOSSIBLE_EVIDENCE, "the evidence has probability zero";
    OutsidePlan = -11, SURMISE_OUTSIDE_PLAN, "the plan was not compiled for this variable or question";
    MissingReading = -12, SURMISE_MISSING_READING, "a required reading is missing";
    NotReady = -13, SURMISE_NOT_READY, "the answer is not ready";
    NotConverged = -14, SURMISE_NOT_CONVERGED, "the answer has not converged";
    BadProbability = -15, SURMISE_BAD_PROBABILITY, "probabilities are out of range or do not sum to 1";
    NotFinite = -16, SURMISE_NOT_FINITE, "a number is NaN or infinite";
    Full = -17, SURMISE_FULL, "a fixed capacity is used up";
    Cycle = -18, SURMISE_CYCLE, "the network has a directed cycle";
    NotPolytree = -19, SURMISE_NOT_POLYTREE, "the network has an undirected loop";
    NotFound = -20, SURMISE_NOT_FOUND, "there is no such name or entry";
    NoAction = -21, SURMISE_NO_ACTION, "no action is available";
    CallbackFailed = -22, SURMISE_CALLBACK_FAILED, "a callback failed";
    DamagedSnapshot = -23, SURMISE_DAMAGED_SNAPSHOT, "the snapshot is damaged";
    SaveInterrupted = -24, SURMISE_SAVE_INTERRUPTED, "the object was replaced while it was being saved";
    Diverged = -25, SURMISE_DIVERGED, "learning has diverged";
    Unbounded = -26, SURMISE_UNBOUNDED, "the optimal value is unbounded";
    Multichain = -27, SURMISE_MULTICHAIN, "the average reward differs between states";
    Duplicate = -28, SURMISE_DUPLICATE, "an entry is repeated";
    TooLarge = -29, SURMISE_TOO_LARGE, "the model or input is past a stated limit";
    Unsupported = -30, SURMISE_UNSUPPORTED, "the method does not apply to this model";
    OutOfOrder = -31, SURMISE_OUT_OF_ORDER, "entries or calls are out of order";
    DeadHandle = -32, SURMISE_DEAD_HANDLE, "a refused init has overwritten this handle's memory";
    WornMedium = -33, SURMISE_WORN_MEDIUM, "the snapshot does not read back as it was written";
}
