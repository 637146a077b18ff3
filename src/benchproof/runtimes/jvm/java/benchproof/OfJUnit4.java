package benchproof;

import java.util.concurrent.Callable;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;

/** Runs the tests of JUnit 3 and 4. */
public final class OfJUnit4 extends Server {
    public static void main(String[] arguments) throws Exception {
        new OfJUnit4().serve(arguments[0]);
    }

    @Override
    Callable<Boolean> prepare(Class<?> type, String method) {
        Filter named = new Filter() {
            @Override
            public boolean shouldRun(Description test) {
                String name = String.valueOf(test.getMethodName()).split("[(\\[]", 2)[0];
                return method.isEmpty() || name.equals(method) || test.getChildren().stream().anyMatch(this::shouldRun);
            }

            @Override
            public String describe() {
                return method;
            }
        };
        Runner runner = Request.aClass(type).filterWith(named).getRunner();
        return () -> {
            Result result = new JUnitCore().run(runner);
            return result.wasSuccessful() && result.getRunCount() > 0;
        };
    }
}
