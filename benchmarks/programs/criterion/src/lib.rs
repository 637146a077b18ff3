#[inline(always)]
fn stir(steps: u64) -> u64 {
    (0..steps).fold(1, |x, i| (x ^ i).wrapping_mul(6364136223846793005).rotate_left(7))
}

pub fn small(k: u64) -> u64 {
    stir(k * 200)
}

#[inline(never)]
pub fn mix(k: u64) -> u64 {
    stir(k * 10_000)
}

pub fn large(k: u64) -> u64 {
    stir(k * 400_000)
}
