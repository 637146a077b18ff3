import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Collections;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.options.TimeValue;

/**
 * JMH calls a profiler around each iteration, inside the fork. This one reports to jmh_driver.py
 * and waits there. The answer has the count and the nanoseconds of the warm-up's iterations, and
 * then those of the measurement's.
 */
public class BenchproofTurns implements InternalProfiler {
    private OutputStream told;
    private BufferedReader heard;
    private CompilationMXBean compiler;

    /** JMH locks a file in the temporary folder, so each side's JMH gets a folder of its own. */
    public static void main(String[] arguments) throws Exception {
        System.setProperty("java.io.tmpdir", System.getenv("BENCHPROOF_JMH"));
        org.openjdk.jmh.Main.main(arguments);
    }

    public String getDescription() {
        return "takes turns with another revision";
    }

    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        if (told != null) return;
        compiler = ManagementFactory.getCompilationMXBean();
        StringBuilder line = new StringBuilder("begin");
        IterationParams warmup = benchmark.getWarmup(), measurement = benchmark.getMeasurement();
        for (Object word : new Object[] {
            ManagementFactory.getRuntimeMXBean().getName().split("@")[0],
            warmup.getCount(), nanos(warmup), measurement.getCount(), nanos(measurement),
            benchmark.getBenchmark(), benchmark.getMode().shortLabel(), benchmark.getThreads(),
        }) line.append('\0').append(word);
        for (String key : benchmark.getParamsKeys()) {
            line.append('\0').append(key).append('\0').append(benchmark.getParam(key));
        }
        ask(line.toString(), benchmark);
    }

    public Collection<? extends Result> afterIteration(
            BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
        StringBuilder line = new StringBuilder("done\0");
        line.append(compiler == null ? 0 : compiler.getTotalCompilationTime());
        if (!result.getRawPrimaryResults().isEmpty()) { // or else the benchmark has thrown
            line.append('\0').append(result.getPrimaryResult().getScore());
            line.append('\0').append(result.getPrimaryResult().getScoreUnit());
            line.append('\0').append(result.getMetadata().getMeasuredOps());
            line.append('\0').append(result.getMetadata().getAllOps());
        }
        ask(line.toString(), benchmark);
        return Collections.emptyList();
    }

    private void ask(String line, BenchmarkParams benchmark) {
        try {
            if (told == null) {
                String folder = System.getenv("BENCHPROOF_JMH");
                told = new FileOutputStream(folder + "/up");
                heard = new BufferedReader(new InputStreamReader(new FileInputStream(folder + "/down")));
            }
            told.write(line.replace('\n', '\1').concat("\n").getBytes(StandardCharsets.UTF_8));
            String[] answer = heard.readLine().split(" ");
            set(benchmark.getWarmup(), answer[0], answer[1]);
            set(benchmark.getMeasurement(), answer[2], answer[3]);
        } catch (IOException | ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    private static long nanos(IterationParams stage) {
        return stage.getTime().convertTo(java.util.concurrent.TimeUnit.NANOSECONDS);
    }

    private static void set(IterationParams stage, String count, String nanos)
            throws ReflectiveOperationException {
        field("count").setInt(stage, Integer.parseInt(count));
        field("timeValue").set(stage, TimeValue.nanoseconds(Long.parseLong(nanos)));
    }

    private static Field field(String name) throws NoSuchFieldException {
        for (Class<?> kind = IterationParams.class; kind != null; kind = kind.getSuperclass()) {
            for (Field field : kind.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(name);
    }
}
