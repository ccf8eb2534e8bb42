// Placed before every compute shader.

// A dispatch of more than 65,535 workgroups is a 2-D grid that may hold a few too many, so check the result.
fn workgroup_number(id: vec3u, grid: vec3u) -> u32 {
    return id.y * grid.x + id.x;
}

// random::mix
fn mix_bits(input: u32) -> u32 {
    var bits = (input ^ (input >> 16u)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
    return bits ^ (bits >> 16u);
}

// random::draw
fn draw(key: u32, counter: u32) -> u32 {
    return mix_bits(mix_bits(counter + 0x9e3779b9u) ^ key);
}

