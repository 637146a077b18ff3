package three;

class Work {
    static long stir(long steps) {
        long x = 1;
        for (long i = 0; i < steps; i++) x = Long.rotateLeft((x ^ i) * 6364136223846793005L, 7);
        return x;
    }

    static long mix(long k) {
        return stir(k * 10_000);
    }
}
