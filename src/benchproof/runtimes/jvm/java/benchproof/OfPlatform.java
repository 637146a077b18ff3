package benchproof;

import java.util.concurrent.Callable;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Runs the tests of JUnit 5 and later, and of any other engine of its platform. */
public final class OfPlatform extends Server {
    private final Launcher launcher = LauncherFactory.create();

    public static void main(String[] arguments) throws Exception {
        new OfPlatform().serve(arguments[0]);
    }

    @Override
    Callable<Boolean> prepare(Class<?> type, String method) {
        PostDiscoveryFilter named = test -> {
            TestSource source = test.getSource().orElse(null);
            boolean other = source instanceof MethodSource && !((MethodSource) source).getMethodName().equals(method);
            return FilterResult.includedIf(method.isEmpty() || !other);
        };
        TestPlan plan = launcher.discover(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(type))
                .filters(named)
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                .build());
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        return () -> {
            launcher.execute(plan, listener);
            return listener.getSummary().getTotalFailureCount() == 0 && listener.getSummary().getTestsSucceededCount() > 0;
        };
    }
}
