//! Numbers as HAPT writes them, such as `-0.1124999994242935`, parsed without branching on sign or length.
//!
//! A general parser guesses those branches wrongly so often that it takes a tenth of a whole evaluation.

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
/// Sums are kept with this many bits after the binary point.
const FRACTION_BITS: u32 = 124;
const ONE: u128 = 1 << FRACTION_BITS;

/// The number that eight bytes spell, with zeros from the first that is no digit on, and the count of digits.
#[inline]
fn eight_digits(bytes: [u8; 8]) -> (u64, u32) {
    let digits = u64::from_le_bytes(bytes) ^ ZEROS;
    let above_nine = (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080;
    let digits = digits & ((above_nine & above_nine.wrapping_neg()) >> 7).wrapping_sub(1);
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff, above_nine.trailing_zeros() / 8)
}

/// The correctly rounded value and the length of one digit, a point and 8 to 23 more digits at the start of `text`.
///
/// Gives `None` for anything else, for fewer than 27 bytes, and where the rounding is too close to call.
#[inline]
pub fn parse(text: &[u8]) -> Option<(f64, usize)> {
    let negative = *text.first()? == b'-';
    let [whole @ b'0'..=b'9', b'.', fraction @ ..] = text[usize::from(negative)..].first_chunk::<26>()? else {
        return None;
    };
    let groups = fraction.as_chunks::<8>().0;
    let ((first, 8), (second, in_second)) = (eight_digits(groups[0]), eight_digits(groups[1])) else { return None };
    let (third, in_third) = std::hint::select_unpredictable(in_second == 8, eight_digits(groups[2]), (0, 0));
    let sum = u128::from(whole - b'0') * ONE
        + u128::from(first) * (ONE / 10u128.pow(8))
        + u128::from(second) * (ONE / 10u128.pow(16))
        + u128::from(third) * (ONE / 10u128.pow(24));
    // The sum is short by less than 2^29, which with this shift is under one unit of `top`.
    let shift = ((sum >> 64) as u64).leading_zeros();
    let top = (sum << (shift % 64) >> 65) as i64;
    if shift > 32 || in_third == 8 || matches!(top & 0x3ff, 0x1ff | 0x200) {
        return None;
    }
    let scale = f64::from_bits(u64::from(negative) << 63 | u64::from(1023 + 65 - FRACTION_BITS - shift) << 52);
    Some((top as f64 * scale, usize::from(negative) + 10 + (in_second + in_third) as usize))
}

#[cfg(test)]
mod tests {
    use super::parse;
    use rand::{Rng, SeedableRng};

    fn parse_padded(number: &str, behind: u8) -> Option<(f64, usize)> {
        parse(&[number.as_bytes(), &[behind], &[b'7'; 27]].concat())
    }

    #[test]
    fn values_have_the_same_bits_as_the_standard_library_gives() {
        let (mut random, mut parsed) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), 0);
        for case in 0..200_000 {
            let value = random.gen_range(-9.9..9.9) * 0.1f64.powi(random.gen_range(0..4));
            let mut number = format!("{value:.*}", random.gen_range(8..24));
            if case % 2 == 0 {
                // Move the last digits, towards the points halfway between two floats.
                number.replace_range(number.len() - 6.., &format!("{:06}", random.gen_range(0..1_000_000)));
            }
            let behind = Some(random.r#gen::<u8>()).filter(|byte| !byte.is_ascii_digit()).unwrap_or(b' ');
            if let Some(found) = parse_padded(&number, behind) {
                assert_eq!(found, (number.parse().unwrap(), number.len()), "{number}");
                parsed += 1;
            }
        }
        assert!(parsed > 198_000, "{parsed}");
    }

    #[test]
    fn other_forms_and_close_calls_are_left_to_the_general_parser() {
        let halfway = "1.00000000000000011102230";
        let too_long = "0.123456789012345678901234";
        for number in ["", "-", "0.5", "12.123456789", "0,123456789", "-0.00000000", "0.00000000001", halfway, too_long]
        {
            assert_eq!(parse_padded(number, b' '), None, "{number}");
        }
    }
}
