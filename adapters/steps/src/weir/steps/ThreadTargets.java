package weir.steps;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/** Finds the Runnable behind a thread, which the JDK keeps private. */
final class ThreadTargets {
  /** Thread.holder from Java 19 on, else null. */
  private final Field holder;

  private final Field target;

  ThreadTargets(Instrumentation instrumentation) throws ReflectiveOperationException {
    openJavaLang(instrumentation);
    holder = optionalField(Thread.class, "holder");
    target =
        holder == null
            ? Thread.class.getDeclaredField("target")
            : holder.getType().getDeclaredField("task");
    target.setAccessible(true);
  }

  /** Returns null for a thread that has none. */
  Object of(Thread thread) throws IllegalAccessException {
    Object owner = holder == null ? thread : holder.get(thread);
    return owner == null ? null : target.get(owner);
  }

  /** Returns the field, made accessible, or null if the class does not declare it. */
  static Field optionalField(Class<?> type, String name) {
    for (Field field : type.getDeclaredFields()) {
      if (field.getName().equals(name)) {
        field.setAccessible(true);
        return field;
      }
    }
    return null;
  }

  /** Goes through reflection because Java 8 has no modules, and nothing to open. */
  private static void openJavaLang(Instrumentation instrumentation)
      throws ReflectiveOperationException {
    if (System.getProperty("java.specification.version").startsWith("1.")) {
      return;
    }
    Class<?> module = Class.forName("java.lang.Module");
    Object base = Class.class.getMethod("getModule").invoke(Thread.class);
    Object own = Class.class.getMethod("getModule").invoke(ThreadTargets.class);
    Instrumentation.class
        .getMethod("redefineModule", module, Set.class, Map.class, Map.class, Set.class, Map.class)
        .invoke(
            instrumentation,
            base,
            Collections.emptySet(),
            Collections.emptyMap(),
            Collections.singletonMap("java.lang", Collections.singleton(own)),
            Collections.emptySet(),
            Collections.emptyMap());
  }
}
