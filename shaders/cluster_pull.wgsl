// kernels::ClusterPull: one workgroup, since the codes have two columns and every thread needs their covariance.

struct Parameters {
    rows: u32,
    clusters: u32,
    // kernels::ClusterWeights
    whitening: f32,
    pull: f32,
    follow: f32,
}

// kernels::Centre
struct Centre {
    x: f32,
    y: f32,
    share: f32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> codes: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> gradient: array<vec2f>;
@group(0) @binding(3) var<storage, read_write> centres: array<Centre>;
@group(0) @binding(4) var<storage, read_write> losses: array<f32>;

// Four rows' clusters share a word.
var<workgroup> homes: array<atomic<u32>, 1024>;
var<workgroup> places: array<vec2f, 256>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) thread: u32) {
    let share = 1.0 / f32(p.rows);
    for (var cluster = thread; cluster < p.clusters; cluster += 64u) {
        places[cluster] = vec2f(centres[cluster].x, centres[cluster].y);
    }
    var sum = vec2f();
    for (var row = thread; row < p.rows; row += 64u) {
        sum += codes[row];
    }
    let mean = group_sum(thread, vec4f(sum, 0.0, 0.0)).xy * share;
    var products = vec3f();
    for (var row = thread; row < p.rows; row += 64u) {
        let offset = codes[row] - mean;
        products += offset.xxy * offset.xyy;
    }
    let excess = group_sum(thread, vec4f(products, 0.0)).xyz * share - vec3f(1.0, 0.0, 1.0);
    let penalty = p.whitening * dot(excess * excess, vec3f(1.0, 2.0, 1.0));

    for (var row = thread; row < p.rows; row += 64u) {
        let code = codes[row];
        var home = 0u;
        for (var cluster = 1u; cluster < p.clusters; cluster++) {
            let to_this = code - places[cluster];
            let to_home = code - places[home];
            home = select(home, cluster, dot(to_this, to_this) < dot(to_home, to_home));
        }
        atomicOr(&homes[row / 4u], home << (row % 4u * 8u));
        let away = code - places[home];
        let offset = code - mean;
        let whiten = vec2f(dot(excess.xy, offset), dot(excess.yz, offset));
        gradient[row] += share * (4.0 * p.whitening * whiten + 2.0 * p.pull * away);
        losses[row] += share * (penalty + p.pull * dot(away, away));
    }
    workgroupBarrier();

    for (var cluster = thread; cluster < p.clusters && p.follow > 0.0; cluster += 64u) {
        var members = vec3f();
        for (var row = 0u; row < p.rows; row++) {
            if ((atomicLoad(&homes[row / 4u]) >> (row % 4u * 8u)) & 255u) == cluster {
                members += vec3f(codes[row], 1.0);
            }
        }
        let before = vec3f(places[cluster], 1.0) * centres[cluster].share;
        var after = before + p.follow * (members * share - before);
        if after.z < 1e-5 {
            after = vec3f(codes[cluster % p.rows], 1.0) * 1e-3;
        }
        centres[cluster] = Centre(after.x / after.z, after.y / after.z, after.z);
    }
}
