import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.kafka.KafkaClientMetrics;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** One Java consumer, on its own thread, with the metrics that Spring Boot would give it. */
final class Member extends Thread {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    volatile boolean stopped;
    volatile boolean crashed;
    volatile long handled;
    volatile long workNanos;
    volatile long lateNanos;
    volatile long cpuNanos;
    private final Group group;
    private final String pod;
    private final String instance;
    private final MeterRegistry registry;
    private final Random dice = new Random();

    Member(Group group, String pod, int slot, int number, MeterRegistry registry) {
        super(pod + "-" + number);
        this.group = group;
        this.pod = pod;
        this.registry = registry;
        instance = group.name + "-" + slot + "-" + number;
    }

    @Override
    public void run() {
        var consumer = new KafkaConsumer<>(settings(), new ByteArrayDeserializer(), new ByteArrayDeserializer());
        Tags tags = Tags.of("application", group.name, "pod", pod);
        Timer listener = registry.timer("spring.kafka.listener", tags.and("name", getName()));
        try (var metrics = new KafkaClientMetrics(consumer, tags)) {
            metrics.bindTo(registry);
            consumer.subscribe(group.order.stream().map(TopicPartition::topic).distinct().toList());
            while (!stopped) {
                try {
                    poll(consumer, listener);
                } catch (FencedInstanceIdException replaced) {
                    break;
                } catch (KafkaException error) {
                    System.err.printf("%.0f s: %s: %s%n", Clock.now(), getName(), error);
                    Clock.sleep(10);
                }
            }
        }
        registry.remove(listener);
        // A crash neither leaves the group nor commits the batch that it was in.
        var leaving = crashed ? GroupMembershipOperation.REMAIN_IN_GROUP : GroupMembershipOperation.DEFAULT;
        try {
            consumer.close(CloseOptions.groupMembershipOperation(leaving).withTimeout(Duration.ofSeconds(5)));
        } catch (KafkaException error) {
            System.err.printf("%.0f s: %s: %s%n", Clock.now(), getName(), error);
        }
    }

    private Map<String, Object> settings() {
        Map<String, Object> settings = new HashMap<>();
        settings.put("client.id", getName());
        settings.put("enable.metrics.push", false);
        if (group.site.get("static").asBoolean()) settings.put("group.instance.id", instance);
        group.plan.get("settings").properties().forEach(it -> settings.put(it.getKey(), it.getValue().asText()));
        if (group.has("livelock") && group.mended()) settings.put("max.poll.records", 20);
        return settings;
    }

    private void poll(Consumer<byte[], byte[]> consumer, Timer listener) {
        if (group.has("poison") && group.mended()) consumer.resume(consumer.paused());
        var batch = consumer.poll(Duration.ofSeconds(1));
        cpuNanos = THREADS.getCurrentThreadCpuTime();
        if (!batch.isEmpty()) handle(consumer, batch, listener);
        if (group.suffers("replay"))
            for (var partition : consumer.assignment())
                if (group.replayed.add(partition)) consumer.seek(partition, consumer.position(partition) / 2);
    }

    private void handle(Consumer<byte[], byte[]> consumer, ConsumerRecords<byte[], byte[]> batch, Timer listener) {
        for (var from : batch.partitions()) {
            for (var record : batch.records(from)) {
                if (crashed) break;
                if (group.suffers("poison") && group.isVictim(from)) {
                    consumer.seek(from, record.offset());
                    consumer.pause(List.of(from));
                    break;
                }
                long start = System.nanoTime();
                while (group.suffers("blocked") && group.isVictim(from)) Clock.sleep(200);
                work();
                long took = System.nanoTime() - start;
                listener.record(took, TimeUnit.NANOSECONDS);
                workNanos += took;
                handled++;
            }
        }
        if (crashed) {
            for (var from : batch.partitions()) consumer.seek(from, batch.records(from).get(0).offset());
            return;
        }
        Clock.sleep(group.site.get("poll_ms").asDouble()); // A flush, outside the listener.
        if (group.site.get("commit").asText().equals("sync")) consumer.commitSync();
    }

    private void work() {
        cpuNanos = THREADS.getCurrentThreadCpuTime();
        long burnt = cpuNanos + (long) (group.site.get("cpu_ms").asDouble() * 1e6);
        while (cpuNanos < burnt) cpuNanos = THREADS.getCurrentThreadCpuTime();
        double luck = Math.exp(0.5 * dice.nextGaussian() - 0.125);
        lateNanos += Clock.sleep(group.site.get("call_ms").asDouble() * group.at("slow", Clock.now()) * luck);
        group.pool.acquireUninterruptibly();
        lateNanos += Clock.sleep(group.site.get("pooled_ms").asDouble());
        group.pool.release();
    }
}
