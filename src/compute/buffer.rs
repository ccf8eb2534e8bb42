//! Memory on a device.

use std::cell::{Ref, RefCell, RefMut};
use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::gpu::Allocation;

/// Host memory comes in cache lines, so that vector loads do not straddle two.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CacheLine([u32; 16]);

/// A buffer's memory, without its type.
pub enum Storage {
    Host(RefCell<Vec<CacheLine>>),
    Gpu(Allocation),
}

impl Storage {
    pub(super) fn host(bytes: usize) -> Self {
        Self::Host(RefCell::new(bytemuck::zeroed_vec(bytes.div_ceil(size_of::<CacheLine>()))))
    }

    fn lines(&self) -> &RefCell<Vec<CacheLine>> {
        match self {
            Self::Host(lines) => lines,
            Self::Gpu(_) => panic!("a GPU buffer was given to the CPU"),
        }
    }

    pub(super) fn allocation(&self) -> &Allocation {
        match self {
            Self::Gpu(allocation) => allocation,
            Self::Host(_) => panic!("a CPU buffer was given to the GPU"),
        }
    }
}

/// An array on the device that made it. `T` is made of 32-bit fields.
pub struct Buffer<T = f32> {
    storage: Storage,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(super) fn new(storage: Storage, len: usize) -> Self {
        Self { storage, len, element: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// For [`super::Dispatch`].
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// For a kernel's CPU twin.
    pub fn host(&self) -> Ref<'_, [T]> {
        Ref::map(self.storage.lines().borrow(), |lines| {
            bytemuck::cast_slice(&bytemuck::cast_slice::<_, u32>(lines)[..self.words()])
        })
    }

    /// For a kernel's CPU twin.
    pub fn host_mut(&self) -> RefMut<'_, [T]> {
        RefMut::map(self.storage.lines().borrow_mut(), |lines| {
            bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u32>(lines)[..self.words()])
        })
    }

    fn words(&self) -> usize {
        self.len * size_of::<T>() / 4
    }
}
