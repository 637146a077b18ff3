package benchproof;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.CodeSource;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.jar.JarFile;

/** An agent that notes how the build tool has started a JVM of tests, as that JVM ends. */
public final class Notes {
    private static final String OF_THE_JVM = "(java|jdk|sun|os|line|path|native|std...|surefire)\\..*";
    private static final URI STARTED = new File(System.getProperty("java.class.path")).toURI();

    public static void premain(String folder, Instrumentation jvm) {
        String[] atFirst = namedByTheJar(System.getProperty("java.class.path"));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> write(folder, jvm, atFirst)));
    }

    /** Maven starts a jar that only names the class path, and later shows just the project's part. */
    private static String[] namedByTheJar(String path) {
        try (JarFile jar = new JarFile(path)) {
            return jar.getManifest().getMainAttributes().getValue("Class-Path").split(" ");
        } catch (Exception none) {
            return new String[0];
        }
    }

    /** Each note is a letter for its kind, and then its text. */
    private static void write(String folder, Instrumentation jvm, String[] atFirst) {
        Set<String> notes = new LinkedHashSet<>();
        notes.add("j" + System.getProperty("java.home") + "/bin/java");
        notes.add("d" + new File("").getAbsolutePath());
        ManagementFactory.getRuntimeMXBean().getInputArguments().forEach(flag -> notes.add("f" + flag));
        System.getenv().forEach((name, value) -> notes.add("e" + name + "=" + value));
        for (String name : System.getProperties().stringPropertyNames()) {
            if (!name.matches(OF_THE_JVM)) notes.add("f-D" + name + "=" + System.getProperty(name));
        }
        for (String name : new String[] {"java.class.path", "jdk.module.path"}) {
            for (String entry : System.getProperty(name, "").split(File.pathSeparator)) notes.add("p" + entry);
        }
        try {
            for (String entry : atFirst) notes.add("p" + new File(STARTED.resolve(entry)));
            for (Class<?> type : jvm.getAllLoadedClasses()) {
                CodeSource source = type.getProtectionDomain().getCodeSource();
                URL place = source == null ? null : source.getLocation();
                if (place == null || !place.getProtocol().equals("file")) continue;
                boolean own = place.getPath().endsWith("/");
                if (own) notes.add("c" + type.getName());
                if (own || type.getName().startsWith("org.junit.")) notes.add("p" + new File(place.toURI()));
            }
            byte[] text = String.join("\0", notes).getBytes(StandardCharsets.UTF_8);
            Files.write(Files.createTempFile(Paths.get(folder), "", ".jvm"), text);
        } catch (Exception error) {
            error.printStackTrace();
        }
    }
}
