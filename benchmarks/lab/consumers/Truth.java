import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;

/** Writes what waits in each second: the broker's commits, against each message's own time. */
final class Truth {
    private Truth() {}

    static void record(Admin admin, Collection<Group> groups, Path file)
            throws IOException, ExecutionException, InterruptedException {
        Map<String, ListConsumerGroupOffsetsSpec> everything = new HashMap<>();
        for (Group group : groups) everything.put(group.name, new ListConsumerGroupOffsetsSpec());
        try (var out = new PrintWriter(file.toFile())) {
            for (int second = 1; ; second++) {
                Clock.sleep((second - Clock.now()) * 1e3);
                var commits = admin.listConsumerGroupOffsets(everything).all().get();
                double now = Clock.now();
                for (Group group : groups) {
                    double wait = 0;
                    long lag = 0;
                    for (var partition : group.partitions.entrySet()) {
                        var commit = commits.get(group.name).get(partition.getKey());
                        long offset = commit == null ? 0 : commit.offset();
                        wait = Math.max(wait, partition.getValue().oldestWait(offset, now));
                        lag += partition.getValue().lag(offset);
                    }
                    out.printf(Locale.ROOT, "%s,%d,%.1f,%d,%.2f%n", group.name, second, wait, lag, now - second);
                }
                out.flush();
            }
        }
    }
}
