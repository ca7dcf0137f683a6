//! Places the nodes of a graph: links pull, nodes push, and the middle holds loose parts together.
//! Nothing is random, so the same pages give the same picture.

const ROUNDS: u16 = 300;
const GOLDEN_ANGLE: f32 = 2.399_963;
const GRAVITY: f32 = 0.45;

pub type Point = [f32; 2];

/// Points that span 0 to 1 on both axes.
pub fn arrange(nodes: usize, edges: &[(usize, usize)]) -> Vec<Point> {
    let on_spiral = |node: usize| {
        let (angle, radius) = (node as f32 * GOLDEN_ANGLE, (node as f32 + 0.5).sqrt());
        [radius * angle.cos(), radius * angle.sin()]
    };
    let mut points: Vec<Point> = (0..nodes).map(on_spiral).collect();
    for round in 0..ROUNDS {
        let mut forces: Vec<Point> =
            points.iter().map(|point| point.map(|place| -GRAVITY * place)).collect();
        let mut push_apart = |one: usize, other: usize, strength: fn(f32) -> f32| {
            let gap = [0, 1].map(|axis| points[one][axis] - points[other][axis]);
            let strength = strength(length(gap));
            for (axis, gap) in gap.into_iter().enumerate() {
                forces[one][axis] += gap * strength;
                forces[other][axis] -= gap * strength;
            }
        };
        for one in 0..nodes {
            (0..one).for_each(|other| push_apart(one, other, |distance| distance.powi(-2)));
        }
        edges.iter().for_each(|&(one, other)| push_apart(one, other, |distance| -0.5 * distance));
        let longest_step = 0.8 * (1.0 - f32::from(round) / f32::from(ROUNDS));
        for (point, force) in points.iter_mut().zip(forces) {
            let scale = (longest_step / length(force)).min(0.3);
            *point = [0, 1].map(|axis| point[axis] + force[axis] * scale);
        }
    }
    stretch(&mut points);
    points
}

fn length([x, y]: Point) -> f32 {
    (x * x + y * y).sqrt().max(0.01)
}

fn stretch(points: &mut [Point]) {
    for axis in 0..2 {
        let places = || points.iter().map(|point| point[axis]);
        let (low, high) = (places().fold(f32::MAX, f32::min), places().fold(f32::MIN, f32::max));
        for point in &mut *points {
            point[axis] = if high - low < 0.01 { 0.5 } else { (point[axis] - low) / (high - low) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn linked_nodes_end_up_closer_than_others() {
        let points = arrange(6, &[(0, 2), (2, 4), (4, 0), (1, 3), (3, 5), (5, 1)]);
        let middle = |nodes: [usize; 3]| {
            [0, 1].map(|axis| nodes.iter().map(|&node| points[node][axis]).sum::<f32>() / 3.0)
        };
        let distance = |one: Point, other: Point| length([one[0] - other[0], one[1] - other[1]]);
        for node in [0, 2, 4] {
            assert!(
                distance(points[node], middle([0, 2, 4]))
                    < distance(points[node], middle([1, 3, 5]))
            );
        }
        assert!(points.iter().flatten().all(|place| (0.0..=1.0).contains(place)));
        assert_eq!(arrange(1, &[]), [[0.5, 0.5]]);
    }
}
