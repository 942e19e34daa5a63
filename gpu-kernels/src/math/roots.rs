//! `f32` cube root and hypotenuse.

use super::{hardware, power_of_two};

#[inline(always)]
pub(crate) fn cbrt(x: f32) -> f32 {
    const THIRD: f32 = 1.0 / 3.0;

    // Scaling prevents a subnormal residual.
    let (scale, unscale) =
        if x.abs() < power_of_two(-64) { (power_of_two(72), power_of_two(-24)) } else { (1.0, 1.0) };
    let cube = x.abs() * scale;
    let guess = hardware::exp2(hardware::log2(cube) * THIRD);

    // One step of Newton's method.
    let square = guess * guess;
    let residual = square.mul_add(-guess, cube);
    let root = residual.mul_add(hardware::recip(square) * THIRD, guess);
    if x == 0.0 || x.is_infinite() { x } else { (root * unscale).copysign(x) }
}

#[inline(always)]
pub(crate) fn hypot(x: f32, y: f32) -> f32 {
    // Scaling keeps the larger square a normal number.
    let larger = x.abs().max(y.abs());
    let (scale, unscale) = if larger > power_of_two(50) {
        (power_of_two(-90), power_of_two(90))
    } else if larger < power_of_two(-50) {
        (power_of_two(90), power_of_two(-90))
    } else {
        (1.0, 1.0)
    };
    let (x, y) = (x * scale, y * scale);
    // An infinite operand gives infinity, even if the other is NaN.
    if larger.is_infinite() { larger } else { x.mul_add(x, y * y).sqrt() * unscale }
}
