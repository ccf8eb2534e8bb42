// kernels::Rank: a workgroup ranks one line of distances by a sample sort.
//
// Up to 1,024 of the line's own keys, sorted, divide it into buckets. A key includes its index, so the buckets
// are of similar size whatever the ties and outliers. A rank is then its bucket's start plus the number of
// smaller keys in that bucket, which does not depend on the order in which the bucket was filled.

struct Parameters {
    first_query: u32,
    points: u32,
    stride: u32,
    // A power of two.
    buckets: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> distances: array<f32>;
@group(0) @binding(2) var<storage, read_write> sorted: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> ranks: array<u32>;

const THREADS = 256u;
var<workgroup> splitters: array<vec2u, 1024>;
// Each bucket's size, then its start, then its end.
var<workgroup> cursors: array<atomic<u32>, 1024>;
var<workgroup> totals: array<u32, 32>;

// The query itself comes before its copies.
fn key_of(query: u32, point: u32) -> vec2u {
    let bits = bitcast<u32>(distances[query * p.stride + point]);
    return vec2u(select(bits + 1u, 0u, point == p.first_query + query), point);
}

fn before(a: vec2u, b: vec2u) -> bool {
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}

fn sort_splitters(thread: u32) {
    for (var run = 2u; run <= p.buckets; run *= 2u) {
        for (var gap = run / 2u; gap > 0u; gap /= 2u) {
            workgroupBarrier();
            for (var pair = thread; pair < p.buckets / 2u; pair += THREADS) {
                let low = 2u * pair - (pair & (gap - 1u));
                let a = splitters[low];
                let b = splitters[low + gap];
                if before(b, a) == ((low & run) == 0u) {
                    splitters[low] = b;
                    splitters[low + gap] = a;
                }
            }
        }
    }
    workgroupBarrier();
}

fn bucket_of(key: vec2u) -> u32 {
    var bucket = 0u;
    for (var gap = p.buckets / 2u; gap > 0u; gap /= 2u) {
        bucket += select(gap, 0u, before(key, splitters[bucket + gap]));
    }
    return bucket;
}

fn turn_sizes_into_starts(thread: u32) {
    workgroupBarrier();
    if thread < 32u {
        var total = 0u;
        for (var at = 0u; at < 32u; at++) {
            total += atomicLoad(&cursors[thread * 32u + at]);
        }
        totals[thread] = total;
    }
    workgroupBarrier();
    if thread < 32u {
        var start = 0u;
        for (var earlier = 0u; earlier < thread; earlier++) {
            start += totals[earlier];
        }
        for (var at = 0u; at < 32u; at++) {
            start += atomicExchange(&cursors[thread * 32u + at], start);
        }
    }
    workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let query = id.x;
    let line = query * p.stride;
    for (var bucket = thread; bucket < p.buckets; bucket += THREADS) {
        splitters[bucket] = key_of(query, draw(query, bucket) % p.points);
    }
    sort_splitters(thread);

    for (var point = thread; point < p.points; point += THREADS) {
        let bucket = bucket_of(key_of(query, point));
        ranks[line + point] = bucket;
        atomicAdd(&cursors[bucket], 1u);
    }
    turn_sizes_into_starts(thread);
    for (var point = thread; point < p.points; point += THREADS) {
        sorted[line + atomicAdd(&cursors[ranks[line + point]], 1u)] = key_of(query, point);
    }
    storageBarrier();
    workgroupBarrier();

    // Neighbouring threads take neighbouring places, and so read the same bucket.
    for (var place = thread; place < p.points; place += THREADS) {
        let key = sorted[line + place];
        let bucket = bucket_of(key);
        let start = select(atomicLoad(&cursors[max(bucket, 1u) - 1u]), 0u, bucket == 0u);
        let end = atomicLoad(&cursors[bucket]);
        var rank = start;
        for (var other = start; other < end; other++) {
            rank += u32(before(sorted[line + other], key));
        }
        ranks[line + key.y] = rank;
    }
}
