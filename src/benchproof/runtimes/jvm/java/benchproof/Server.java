package benchproof;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Callable;

/** Reads `CLASS#METHOD` or `CLASS` from each line of its input, runs that once, and answers. */
public abstract class Server {
    private static final int BYTES_AN_OBJECT = 32;

    /** Finds the tests, and returns what runs them. That says whether some ran, and all passed. */
    abstract Callable<Boolean> prepare(Class<?> type, String method);

    void serve(String answers) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        PrintStream output = new PrintStream(new FileOutputStream(answers), true, "UTF-8");
        System.setIn(new ByteArrayInputStream(new byte[0]));
        Timers.calibrate();
        for (String line; (line = input.readLine()) != null; ) {
            String[] parts = (line + "#").split("#", 3);
            try {
                output.println(observe(prepare(Class.forName(parts[0], false, getClass().getClassLoader()), parts[1])));
            } catch (Throwable error) {
                output.println("{\"test\":\"\",\"problem\":\"failed\"}");
            }
        }
        Runtime.getRuntime().halt(0);
    }

    /** A collection may hit any test, so its pause is left out. */
    private static String observe(Callable<Boolean> tests) throws Exception {
        long paused = paused(), bytes = allocated(), began = Timers.now();
        boolean passed = tests.call();
        long time = Timers.now() - began;
        bytes = allocated() - bytes;
        String run = Timers.drain(Math.max(time - (paused() - paused), time / 10));
        return "{\"test\":\"\",\"problem\":" + (passed ? "null" : "\"failed\"") + ",\"runs\":[" + run
            + "],\"touched\":" + bytes + ",\"work\":" + bytes / BYTES_AN_OBJECT + "}";
    }

    private static long paused() {
        long total = 0;
        for (GarbageCollectorMXBean one : ManagementFactory.getGarbageCollectorMXBeans()) total += one.getCollectionTime();
        return total * 1000000;
    }

    @SuppressWarnings("deprecation")
    private static long allocated() {
        return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean())
            .getThreadAllocatedBytes(Thread.currentThread().getId());
    }
}
