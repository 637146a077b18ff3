// Counts words. STEPS sets the work.
import java.util.HashMap;

public class Work {
    public static void main(String[] arguments) {
        var seen = new HashMap<String, Integer>();
        long seed = 1;
        for (int n = 0; n < STEPS; n++) {
            seed = seed * 16807 % 2147483647;
            seen.merge(Long.toString(seed % 5000), 1, Integer::sum);
        }
        System.out.println(seen.size());
    }
}
