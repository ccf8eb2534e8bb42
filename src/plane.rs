//! Geometry of points on a map or a gating plot.

pub type Point = [f32; 2];

/// Left, bottom, right and top.
pub fn bounds(points: &[Point]) -> [f32; 4] {
    points.iter().fold([f32::MAX, f32::MAX, f32::MIN, f32::MIN], |[left, bottom, right, top], &[x, y]| {
        [left.min(x), bottom.min(y), right.max(x), top.max(y)]
    })
}

/// By the even-odd rule.
pub fn contains(polygon: &[Point], [x, y]: Point) -> bool {
    let Some(&(mut previous)) = polygon.last() else { return false };
    let mut inside = false;
    for &[corner_x, corner_y] in polygon {
        if (corner_y > y) != (previous[1] > y) {
            inside ^= x < corner_x + (y - corner_y) / (previous[1] - corner_y) * (previous[0] - corner_x);
        }
        previous = [corner_x, corner_y];
    }
    inside
}

/// [`contains`] for many points: most are ruled out by the polygon's bounds.
pub fn region(polygon: &[Point]) -> impl Fn(Point) -> bool {
    let [left, bottom, right, top] = bounds(polygon);
    move |[x, y]| x >= left && x <= right && y >= bottom && y <= top && contains(polygon, [x, y])
}

/// The median of each coordinate, of at least one point.
pub fn middle(points: impl Iterator<Item = Point> + Clone) -> Point {
    [0, 1].map(|axis| {
        crate::statistics::quantile(&mut points.clone().map(|point| point[axis]).collect::<Vec<_>>(), 0.5)
    })
}
