//! A Python value as the 64 bits that the core compares.
//!
//! Python's own `hash` will not do: it refuses lists, dicts and arrays, changes from run to run for
//! strings, and is the same for −1 and −2.

use std::hash::{DefaultHasher, Hash, Hasher};

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyIterator, PyList, PySet, PyString,
    PyTuple, PyType,
};
use surmise_host::error;

use crate::failure::Result;

const MOST_LEVELS: u32 = 100;
const MOST_PARTS: u32 = 1_000_000;

static ENUM: PyOnceLock<Py<PyType>> = PyOnceLock::new();
static NUMPY_NUMBER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
static NUMPY_FLAG: PyOnceLock<Py<PyType>> = PyOnceLock::new();

#[derive(Clone, Copy)]
pub struct Key {
    /// A whole number that is not negative is itself, and so has the bytes that it has in C.
    /// Anything else is a hash of its contents.
    pub bits: u64,
    /// Whether some part of the value could be changed in place.
    pub is_mutable: bool,
}

impl Key {
    pub fn of(value: &Bound<PyAny>) -> Result<Self> {
        let mut walk = Walk::default();
        let bits = walk.bits(value, 0)?;
        Ok(Self { bits, is_mutable: walk.is_mutable })
    }
}

#[derive(Default)]
struct Walk {
    parts: u32,
    is_mutable: bool,
}

impl Walk {
    fn bits(&mut self, value: &Bound<PyAny>, level: u32) -> Result<u64> {
        self.parts += 1;
        if level > MOST_LEVELS || self.parts > MOST_PARTS {
            let limits = format!("{MOST_LEVELS} levels or {MOST_PARTS} parts");
            return Err(error!("limit", "a state holds itself, or has more than {limits}").into());
        }
        let (py, hasher) = (value.py(), &mut DefaultHasher::new());
        let is_a = |class: &PyOnceLock<Py<PyType>>, module, name| {
            value.is_instance(class.import(py, module, name)?)
        };
        if value.is_exact_instance_of::<PyInt>() {
            match value.extract::<i64>() {
                Ok(number) if number >= 0 => return Ok(number.cast_unsigned()),
                Ok(number) => ("negative", number).hash(hasher),
                Err(_) => match value.extract() {
                    Ok(number) => return Ok(number),
                    Err(_) => ("long", value.str()?.to_str()?).hash(hasher),
                },
            }
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            // A named tuple is not the plain one, since the simulator can tell them apart.
            if !value.is_exact_instance_of::<PyTuple>() {
                value.get_type().qualname()?.to_str()?.hash(hasher);
            }
            for item in tuple {
                self.bits(&item, level + 1)?.hash(hasher);
            }
        } else if let Ok(number) = value.cast::<PyFloat>() {
            ("float", number.value().to_bits()).hash(hasher);
        } else if let Ok(text) = value.cast_exact::<PyString>() {
            ("text", text.to_string_lossy()).hash(hasher);
        } else if let Ok(bytes) = value.cast_exact::<PyBytes>() {
            ("bytes", bytes.as_bytes()).hash(hasher);
        } else if value.is_none() || value.is_instance_of::<PyBool>() {
            ("constant", value.is_none(), value.is_truthy()?).hash(hasher);
        } else if value.is_exact_instance_of::<PyList>() {
            self.is_mutable = true;
            "list".hash(hasher);
            for item in value.try_iter()? {
                self.bits(&item?, level + 1)?.hash(hasher);
            }
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            ("dict", self.unordered(dict.items().as_any(), level)?).hash(hasher);
        } else if value.is_exact_instance_of::<PySet>()
            || value.is_exact_instance_of::<PyFrozenSet>()
        {
            ("set", self.unordered(value, level)?).hash(hasher);
        } else if let Ok(array) = value.cast_exact::<PyUntypedArray>()
            && !array.dtype().has_object()
        {
            self.is_mutable = true;
            let bytes = self.bits(&value.call_method0(intern!(py, "tobytes"))?, level)?;
            ("array", array.dtype().num(), array.shape(), bytes).hash(hasher);
        } else if let Ok(class) = value.cast::<PyType>() {
            ("class", class.qualname()?.to_str()?).hash(hasher);
        } else if is_a(&ENUM, "enum", "Enum")? {
            (
                self.bits(&value.get_type(), level)?,
                self.bits(&value.getattr(intern!(py, "_value_"))?, level + 1)?,
            )
                .hash(hasher);
        } else if is_a(&NUMPY_NUMBER, "numpy", "number")? || is_a(&NUMPY_FLAG, "numpy", "bool_")? {
            return self.bits(&value.call_method0(intern!(py, "item"))?, level + 1);
        } else if value.is_exact_instance_of::<PyAny>()
            || (value.is_callable() && value.hasattr(intern!(py, "__qualname__"))?)
        {
            // A bare `object()` or a function equals only itself.
            ("identity", value.as_ptr()).hash(hasher);
        } else {
            self.object(value, level)?.hash(hasher);
        }
        Ok(hasher.finish())
    }

    fn unordered(&mut self, items: &Bound<PyAny>, level: u32) -> Result<u64> {
        self.is_mutable = true;
        items.try_iter()?.try_fold(0u64, |sum, item| {
            let hasher = &mut DefaultHasher::new();
            self.bits(&item?, level + 1)?.hash(hasher);
            Ok(sum.wrapping_add(hasher.finish()))
        })
    }

    /// Any other object is its class, and the parts from which `copy` would make it again.
    fn object(&mut self, value: &Bound<PyAny>, level: u32) -> Result<Vec<u64>> {
        self.is_mutable = true;
        let recipe = value.call_method1(intern!(value.py(), "__reduce_ex__"), (4,))?;
        let mut parts = vec![self.bits(&value.get_type(), level)?];
        for part in recipe.try_iter()?.skip(1) {
            let part = part?;
            if !part.is_instance_of::<PyIterator>() {
                parts.push(self.bits(&part, level + 1)?);
                continue;
            }
            for item in part.try_iter()? {
                parts.push(self.bits(&item?, level + 1)?);
            }
        }
        Ok(parts)
    }
}
