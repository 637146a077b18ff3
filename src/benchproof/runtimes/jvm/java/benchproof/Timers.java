package benchproof;

import java.io.IOException;
import java.io.RandomAccessFile;

/** What the timers in edited methods call. It is compiled with the project, however old its Java. */
public final class Timers {
    private static final long GAP_NS = 200000;
    // Reading the clock costs as much as so many further entries.
    private static final int READING = 3;
    private static final int DEPTH = 0, BEFORE = 1, BEGAN = 2, SPENT = 3, OWN = 4, CALLS = 5;
    private static final int COUNT = Integer.getInteger("benchproof.timers", 1 << 16).intValue();
    private static final long[][] TIMERS = new long[COUNT + 1][6];
    private static long depth, inner, edited, entries, last, lost, queued, cost;
    private static long due = Long.MIN_VALUE;
    private static final byte[] TEXT = new byte[80];
    private static final RandomAccessFile SCHEDULE = schedule();

    private Timers() {}

    /** The clock follows agent/process_clock.py: it stands still while the tests wait for a CPU. */
    public static synchronized long now() {
        long wall = System.nanoTime();
        if (wall > due) {
            long before = queued, gap = wall - last;
            queued = queue();
            long spent = Math.min(System.nanoTime() - wall, GAP_NS);
            lost += Math.min(queued - before, gap > GAP_NS ? gap : 0) + spent;
            wall += spent;
            due = wall + GAP_NS;
        }
        last = wall;
        return wall - lost;
    }

    private static RandomAccessFile schedule() {
        try {
            return new RandomAccessFile("/proc/thread-self/schedstat", "r");
        } catch (IOException absent) {
            return null;
        }
    }

    /** This allocates nothing, since allocations are a test's count of work. */
    private static long queue() {
        if (SCHEDULE == null) return 0;
        long field = 0, value = 0;
        try {
            SCHEDULE.seek(0);
            for (int at = 0, size = SCHEDULE.read(TEXT); at < size && field < 2; at++) {
                if (TEXT[at] == ' ') field++;
                else if (field == 1) value = value * 10 + TEXT[at] - '0';
            }
        } catch (IOException ended) {
            return queued;
        }
        return value;
    }

    /** A method's time runs while any thread is in it. */
    public static synchronized void enter(int number) {
        long[] timer = TIMERS[number];
        timer[CALLS]++;
        entries++;
        if (timer[DEPTH]++ == 0) {
            entries += READING;
            depth++;
            timer[BEFORE] = inner;
            inner = 0;
            timer[BEGAN] = now();
        }
    }

    /** Ends what `enter` has begun. */
    public static synchronized void leave(int number) {
        long[] timer = TIMERS[number];
        if (--timer[DEPTH] == 0) {
            long spent = now() - timer[BEGAN];
            timer[SPENT] += spent;
            timer[OWN] += spent - inner;
            inner = timer[BEFORE] + spent;
            edited += --depth == 0 ? spent : 0;
        }
    }

    /** Has the timers compiled, and finds out what they cost. */
    public static synchronized void calibrate() {
        cost = Long.MAX_VALUE;
        for (int attempt = 0; attempt < 50; attempt++) {
            long began = now();
            for (int call = 0; call < 100; call++) {
                enter(COUNT);
                leave(COUNT);
            }
            cost = Math.min(cost, (now() - began) / (100 * (1 + READING)));
        }
        drain(0);
    }

    /** Returns as JSON a run of this time, with what the timers have read since the last one. */
    public static synchronized String drain(long time) {
        StringBuilder text = new StringBuilder("{\"time\":" + time + ",\"edited\":" + edited);
        text.append(",\"timers_ns\":" + entries * cost + ",\"functions\":{");
        String comma = "";
        for (int at = 0; at < COUNT; at++) {
            long[] timer = TIMERS[at];
            if (timer[CALLS] > 0) {
                text.append(comma + "\"" + at + "\":[" + timer[SPENT] + "," + timer[OWN] + "," + timer[CALLS] + "]");
                comma = ",";
                timer[SPENT] = timer[OWN] = timer[CALLS] = 0;
            }
        }
        edited = entries = 0;
        return text.append("}}").toString();
    }
}
