import java.util.Arrays;

/** When each message of one partition was sent. */
final class Partition {
    private float[] sent = new float[1024]; // By offset. A transaction's marker stays 0.
    private int end;

    synchronized void add(long offset, double second) {
        if (offset >= sent.length) sent = Arrays.copyOf(sent, (int) offset * 2);
        sent[(int) offset] = (float) Math.max(second, 1e-3);
        end = Math.max(end, (int) offset + 1);
    }

    synchronized long lag(long committed) {
        return Math.max(0, end - committed);
    }

    synchronized double oldestWait(long committed, double second) {
        int oldest = (int) committed;
        while (oldest < end && sent[oldest] == 0) oldest++;
        return oldest < end ? Math.max(0, second - sent[oldest]) : 0;
    }
}
