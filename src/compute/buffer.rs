//! Memory on a device.

use std::cell::{Ref, RefCell, RefMut};
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use bytemuck::{Pod, Zeroable};

use super::gpu::Allocation;

/// A part of a buffer starts at a multiple of this many 32-bit values: WebGPU's default alignment of a binding.
pub const PART_ALIGNMENT: usize = 256 / 4;

/// Host memory comes in cache lines, so that vector loads do not straddle two.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; 16]);

enum Memory {
    Host(RefCell<Vec<CacheLine>>),
    Gpu(Allocation),
}

/// A buffer's memory, without its type.
pub struct Storage {
    memory: Rc<Memory>,
    /// In bytes.
    pub(super) offset: usize,
}

impl Storage {
    pub(super) fn host(bytes: usize) -> Self {
        let lines = bytemuck::zeroed_vec(bytes.div_ceil(size_of::<CacheLine>()));
        Self { memory: Rc::new(Memory::Host(RefCell::new(lines))), offset: 0 }
    }

    pub(super) fn gpu(allocation: Allocation) -> Self {
        Self { memory: Rc::new(Memory::Gpu(allocation)), offset: 0 }
    }

    fn lines(&self) -> &RefCell<Vec<CacheLine>> {
        match &*self.memory {
            Memory::Host(lines) => lines,
            Memory::Gpu(_) => panic!("a GPU buffer was given to the CPU"),
        }
    }

    pub(super) fn allocation(&self) -> &Allocation {
        match &*self.memory {
            Memory::Gpu(allocation) => allocation,
            Memory::Host(_) => panic!("a CPU buffer was given to the GPU"),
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

    /// Shares this buffer's memory. A kernel that writes one part may use no other.
    pub fn part(&self, range: Range<usize>) -> Self {
        let offset = self.storage.offset + range.start * size_of::<T>();
        assert!(range.end <= self.len && offset.is_multiple_of(4 * PART_ALIGNMENT));
        Self::new(Storage { memory: self.storage.memory.clone(), offset }, range.len())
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
            bytemuck::cast_slice(&bytemuck::cast_slice::<_, u32>(lines)[self.words()])
        })
    }

    /// For a kernel's CPU twin.
    pub fn host_mut(&self) -> RefMut<'_, [T]> {
        RefMut::map(self.storage.lines().borrow_mut(), |lines| {
            bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u32>(lines)[self.words()])
        })
    }

    fn words(&self) -> Range<usize> {
        self.storage.offset / 4..(self.storage.offset + self.len * size_of::<T>()) / 4
    }
}
