//! Casts from floats to 128-bit integers, which the GPU's back end leaves to a library.

/// The integer part of the magnitude, saturated. NaN gives 0.
#[inline(always)]
fn magnitude(x: f64) -> u128 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let bits = x.abs().to_bits();
    let significand = u128::from(bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS);
    match (bits >> FRACTION_BITS) as i32 - 1023 {
        _ if x.is_nan() => 0,
        ..0 => 0,
        exponent @ 0..=52 => significand >> (FRACTION_BITS - exponent as u32),
        exponent @ 53..128 => significand << (exponent as u32 - FRACTION_BITS),
        _ => u128::MAX,
    }
}

#[inline(never)]
pub extern "C" fn fptoui_sat_i128_f64(x: f64) -> u128 {
    if x < 0.0 { 0 } else { magnitude(x) }
}

#[inline(never)]
pub extern "C" fn fptosi_sat_i128_f64(x: f64) -> i128 {
    if x < 0.0 {
        0i128.saturating_sub_unsigned(magnitude(x))
    } else {
        0i128.saturating_add_unsigned(magnitude(x))
    }
}

#[inline(never)]
pub extern "C" fn fptoui_sat_i128_f32(x: f32) -> u128 {
    fptoui_sat_i128_f64(x.into())
}

#[inline(never)]
pub extern "C" fn fptosi_sat_i128_f32(x: f32) -> i128 {
    fptosi_sat_i128_f64(x.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn casts_match_the_as_operator() {
        let powers = (-3..135)
            .flat_map(|exponent| [1.0, 1.0 - f64::EPSILON, 1.37].map(|scale| scale * 2f64.powi(exponent)));
        for x in powers.chain([0.0, f64::NAN, f64::INFINITY, f64::MAX]).flat_map(|x| [x, -x]) {
            assert_eq!((fptoui_sat_i128_f64(x), fptosi_sat_i128_f64(x)), (x as u128, x as i128), "{x}");
            let x = x as f32;
            assert_eq!((fptoui_sat_i128_f32(x), fptosi_sat_i128_f32(x)), (x as u128, x as i128), "{x}");
        }
    }
}
