use gpu_algos::prelude::*;

#[test]
fn stream_compaction() {
    let mut numbers = DeviceVec::from_iter(0..7);
    assert_eq!(numbers.copy_if(|n| n % 2 == 1), [1, 3, 5]);
    numbers.retain(|n| n % 2 == 0);
    assert_eq!(numbers, [0, 2, 4, 6]);
}

#[test]
fn remove_points2d() {
    let (mut x, mut y) = (DeviceVec::from([0.1f32, 0.9, 0.5]), DeviceVec::from([0.2f32, 0.8, 0.5]));
    (&mut x, &mut y).retain(|(x, y)| x * x + y * y <= 1.0);
    assert!(x == [0.1, 0.5] && y == [0.2, 0.5]);
}

/// Jump flooding: each cell reads the nearest site of the cells at distance `jump`, which halves per pass.
#[test]
fn discrete_voronoi() {
    const GRID_WIDTH: i32 = 16;
    let squared_distance =
        |a: i32, b: i32| (a / GRID_WIDTH - b / GRID_WIDTH).pow(2) + (a % GRID_WIDTH - b % GRID_WIDTH).pow(2);
    let (sites, mut nearest) = ([18, 77, 230], DeviceVec::filled(256, None));
    nearest.scatter(&DeviceVec::from(sites), DeviceVec::from(sites).map(Some));
    for jump in [8, 4, 2, 1] {
        let previous_nearest = nearest.view();
        nearest = counting(0..GRID_WIDTH * GRID_WIDTH).transform(|cell| {
            let neighbours = (0..9)
                .map(|k| [cell / GRID_WIDTH + (k / 3 - 1) * jump, cell % GRID_WIDTH + (k % 3 - 1) * jump]);
            let in_bounds = neighbours.filter(|coordinates| {
                coordinates.iter().all(|coordinate| (0..GRID_WIDTH).contains(coordinate))
            });
            in_bounds
                .filter_map(|[y, x]| previous_nearest[(y * GRID_WIDTH + x) as usize])
                .min_by_key(|&site| squared_distance(site, cell))
        });
    }
    for (cell, site) in (0..).zip(nearest.to_vec()) {
        assert_eq!(
            site.map(|site| squared_distance(site, cell)),
            sites.iter().map(|&site| squared_distance(site, cell)).min()
        );
    }
}
