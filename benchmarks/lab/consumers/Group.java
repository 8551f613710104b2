import com.fasterxml.jackson.databind.JsonNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** One group's plan, its traffic, and what its members share. */
final class Group {
    final String name;
    final JsonNode plan;
    final JsonNode site;
    final Map<TopicPartition, Partition> partitions = new LinkedHashMap<>();
    final List<TopicPartition> order;
    final Semaphore pool;
    final Set<TopicPartition> replayed = ConcurrentHashMap.newKeySet();
    volatile double admitted = 1;
    private final Random arrivals;
    private final Random gate;

    Group(String name, JsonNode plan) {
        this.name = name;
        this.plan = plan;
        site = plan.get("site");
        for (JsonNode topic : plan.get("topics"))
            for (int p = 0; p < site.get("partitions").asInt(); p++)
                partitions.put(new TopicPartition(topic.asText(), p), new Partition());
        order = List.copyOf(partitions.keySet());
        arrivals = new Random(plan.get("seed").asLong());
        gate = new Random(~plan.get("seed").asLong());
        pool = new Semaphore(site.get("pool").asInt(), true);
    }

    double at(String series, double second) {
        JsonNode values = plan.get(series);
        return values.get(Math.min((int) second, values.size() - 1)).asDouble();
    }

    boolean has(String fault) {
        return plan.path("fault").path("kind").asText().equals(fault);
    }

    boolean suffers(String fault) {
        return has(fault) && Clock.now() >= plan.get("fault").get("start").asDouble() && !mended();
    }

    boolean mended() {
        return Clock.now() >= plan.get("fault").get("end").asDouble();
    }

    boolean isVictim(TopicPartition partition) {
        return order.indexOf(partition) == plan.get("victim").asInt();
    }

    /** Poisson arrivals, the same for the same seed and rates. */
    void produce(Producer<byte[], byte[]> producer, double phase) {
        int sends = site.get("sends_per_s").asInt();
        boolean transactions = site.get("transactions").asBoolean();
        byte[] message = new byte[site.get("message_bytes").asInt()];
        for (int tick = 0; tick < plan.get("rate").size() * sends; tick++) {
            Clock.sleep(((tick + phase) / sends - Clock.now()) * 1e3);
            double second = tick / (double) sends;
            double mean = at("rate", second) / sends;
            if (transactions) producer.beginTransaction();
            for (double t = 0; mean > 0 && (t -= Math.log(1 - arrivals.nextDouble()) / mean) < 1; ) {
                TopicPartition to = draw(second);
                if (gate.nextDouble() >= admitted) continue;
                double sent = Clock.now();
                producer.send(new ProducerRecord<>(to.topic(), to.partition(), null, message), (meta, error) -> {
                    if (error != null) Workload.fail(error);
                    else partitions.get(to).add(meta.offset(), sent);
                });
            }
            if (transactions) producer.commitTransaction();
        }
    }

    private TopicPartition draw(double second) {
        int drawn = 0;
        if (plan.get("even").asBoolean()) drawn = arrivals.nextInt(order.size());
        else {
            double left = arrivals.nextDouble();
            while (drawn < order.size() - 1 && (left -= plan.get("shares").get(drawn).asDouble()) > 0) drawn++;
        }
        return order.get(arrivals.nextDouble() < at("hot", second) ? plan.get("victim").asInt() : drawn);
    }
}
