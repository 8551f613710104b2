import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Every group's producer and Java pods, in one JVM that the lab steers over HTTP. */
final class Workload {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String METRICS = "spring.*|kafka.consumer.(poll.idle.ratio.avg"
        + "|io.wait.time.ns.total|time.between.poll.avg|coordinator.rebalance.total)";
    private final Map<String, Group> groups = new LinkedHashMap<>();
    private final Map<String, List<Member>> pods = new ConcurrentHashMap<>();
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> fail(error));
        new Workload().run(JSON.readTree(new File(arguments[0])));
    }

    static void fail(Throwable error) {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    private void run(JsonNode plan) throws Exception {
        String broker = plan.get("broker").asText();
        registry.config().meterFilter(MeterFilter.denyUnless(id -> id.getName().matches(METRICS)));
        Admin admin = Admin.create(Map.of("bootstrap.servers", broker));
        List<NewTopic> topics = new ArrayList<>();
        for (var entry : plan.get("groups").properties()) {
            Group group = new Group(entry.getKey(), entry.getValue());
            groups.put(group.name, group);
            for (JsonNode topic : group.plan.get("topics"))
                topics.add(new NewTopic(topic.asText(), group.site.get("partitions").asInt(), (short) 1));
        }
        admin.createTopics(topics).all().get();
        List<Thread> traffic = new ArrayList<>();
        var shared = producer(broker, null);
        for (Group group : groups.values()) {
            var producer = group.site.get("transactions").asBoolean() ? producer(broker, group.name) : shared;
            for (JsonNode topic : group.plan.get("topics")) producer.partitionsFor(topic.asText());
            traffic.add(new Thread(() -> group.produce(producer, Math.random())));
        }
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", plan.get("port").asInt()), 200);
        server.createContext("/", this::serve);
        server.setExecutor(Executors.newFixedThreadPool(3));
        server.start();
        while (Clock.begunMs == 0) Clock.sleep(5);
        traffic.forEach(Thread::start);
        Truth.record(admin, groups.values(), Path.of(plan.get("truth").asText()));
    }

    private static Producer<byte[], byte[]> producer(String broker, String transactionalId) {
        Map<String, Object> settings = new HashMap<>(Map.of(
            "bootstrap.servers", broker, "linger.ms", 20, "batch.size", 2048, "enable.metrics.push", false));
        if (transactionalId != null) settings.put("transactional.id", transactionalId);
        var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        if (transactionalId != null) producer.initTransactions();
        return producer;
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String answer = answer(exchange.getRequestURI().getPath().split("/"));
            byte[] body = (answer + "\n").getBytes(StandardCharsets.UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private String answer(String[] path) throws IOException {
        switch (path[1]) {
            case "metrics" -> { return registry.scrape(); }
            case "usage" -> { return JSON.writeValueAsString(usage()); }
            case "begin" -> Clock.begunMs = Long.parseLong(path[2]);
            case "admit" -> groups.get(path[2]).admitted = Double.parseDouble(path[3]);
            case "start" -> start(groups.get(path[2]), path[3], Integer.parseInt(path[4]));
            case "stop", "crash" -> pods.getOrDefault(path[2], List.of()).forEach(member -> {
                member.crashed = path[1].equals("crash");
                member.stopped = true;
            });
            default -> throw new IOException("No such order: " + path[1]);
        }
        return "";
    }

    private void start(Group group, String pod, int slot) {
        List<Member> members = new ArrayList<>();
        for (int number = 0; number < group.site.get("members_per_pod").asInt(); number++)
            members.add(new Member(group, pod, slot, number, registry));
        pods.put(pod, members);
        members.forEach(Thread::start);
    }

    /** For each running pod: its messages, and its seconds of work, of waking late and of CPU. */
    private Map<String, double[]> usage() {
        Map<String, double[]> usage = new HashMap<>();
        pods.forEach((pod, members) -> {
            for (Member member : members) {
                if (member.stopped) continue;
                double[] sums = usage.computeIfAbsent(pod, name -> new double[4]);
                sums[0] += member.handled;
                sums[1] += member.workNanos / 1e9;
                sums[2] += member.lateNanos / 1e9;
                sums[3] += member.cpuNanos / 1e9;
            }
        });
        return usage;
    }
}
