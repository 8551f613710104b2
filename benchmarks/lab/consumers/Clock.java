import java.util.concurrent.locks.LockSupport;

/** Seconds since the traffic began, and 0 before. */
final class Clock {
    static volatile long begunMs;

    private Clock() {}

    static double now() {
        return begunMs == 0 ? 0 : (System.currentTimeMillis() - begunMs) / 1e3;
    }

    /** Returns the nanoseconds by which it woke late. */
    static long sleep(double ms) {
        long end = System.nanoTime() + (long) (ms * 1e6);
        long left;
        while ((left = end - System.nanoTime()) > 0) LockSupport.parkNanos(left);
        return -left;
    }
}
