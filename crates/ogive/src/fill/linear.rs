//! Linear interpolation, which every fill is measured against.

use spade::{DelaunayTriangulation, FloatTriangulation, HasPosition, Point2, Triangulation};

use super::channel::{Channel, Point};

struct Site(Point2<f64>, f64);

impl HasPosition for Site {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        self.0
    }
}

/// The value at each asked point: on the line or the triangle through its neighbours, or else the nearest.
///
/// `value` takes the channel's values to the user's units.
pub(super) fn interpolate(channel: &Channel, asked: &[usize], value: impl Fn(f64) -> f64) -> Vec<f64> {
    let seen = channel.points.iter().filter(|point| !point.z.is_nan());
    let seen: Vec<Point> = seen.map(|point| Point { z: value(point.z), ..*point }).collect();
    let places = asked.iter().map(|&at| channel.points[at].x);
    if channel.dims == 1 {
        let along = |[x, _]: [f64; 2]| {
            let after = seen.partition_point(|point| point.x[0] <= x);
            match (seen.get(after.wrapping_sub(1)), seen.get(after)) {
                (Some(a), Some(b)) => a.z + (b.z - a.z) * (x - a.x[0]) / (b.x[0] - a.x[0]),
                (a, b) => a.or(b).map_or(0.0, |nearest| nearest.z),
            }
        };
        return places.map(along).collect();
    }
    let sites = seen.iter().map(|point| Site(point.x.into(), point.z)).collect();
    let mesh = DelaunayTriangulation::<Site>::bulk_load(sites).unwrap_or_default();
    let within = mesh.barycentric();
    let nearest = |x: Point2<f64>| mesh.nearest_neighbor(x).map_or(0.0, |site| site.data().1);
    places.map(|x| within.interpolate(|site| site.data().1, x.into()).unwrap_or_else(|| nearest(x.into()))).collect()
}
