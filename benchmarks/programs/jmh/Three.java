package three;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

@State(Scope.Benchmark)
public class Three {
    long k = 1;

    @Benchmark
    public long small() {
        return Work.stir(k * 200);
    }

    @Benchmark
    public long mix() {
        return Work.mix(k);
    }

    @Benchmark
    public long large() {
        return Work.stir(k * 400_000);
    }
}
