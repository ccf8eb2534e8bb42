use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lowland::io::{Bytes, Source};
use lowland::random::{Random, mix};

struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl Bytes for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.fill(offset, buffer)
    }
}

#[test]
fn any_read_gives_the_files_bytes_and_small_ones_rarely_reach_it() {
    let (bytes, reads): (Vec<_>, _) = ((0..6_000_001).map(|at| mix(at) as u8).collect(), Arc::default());
    let source = Source::new("file", Counted(bytes.clone(), Arc::clone(&reads)));
    let (mut reader, mut random) = (source.reader(0), Random::new(1, "reads"));
    let mut check = |start: usize, len: usize| {
        let mut found = Vec::new();
        reader.seek(SeekFrom::Start(start as u64)).unwrap();
        reader.by_ref().take(len as u64).read_to_end(&mut found).unwrap();
        assert!(
            found == bytes[start.min(bytes.len())..(start + len).min(bytes.len())],
            "{len} bytes at {start}"
        );
    };
    (0..5000).for_each(|at| check(at % 2 * 4_000_000 + 100 * at, 16));
    assert!(reads.load(Ordering::Relaxed) <= 4);
    for _ in 0..200 {
        let most = 1 << random.below(22);
        check(random.below(6_100_000), random.below(most));
    }
}
