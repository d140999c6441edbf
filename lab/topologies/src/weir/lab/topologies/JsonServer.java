package weir.lab.topologies;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import weir.common.Json;

/** Serves maps and lists as JSON, on loopback. */
public final class JsonServer {
  /** The path is decoded, and split at its slashes. */
  public record Request(List<String> path, Map<String, List<String>> query, String body) {
    /** The first value of that name in the query. */
    public String argument(String name, String otherwise) {
      return query.getOrDefault(name, List.of(otherwise)).get(0);
    }
  }

  /** What a server answers. */
  public interface Routes {
    /** Null stands for a path that is not there. */
    Object answer(Request request) throws Exception;
  }

  private JsonServer() {}

  /** Returns its URL. */
  public static String start(Routes routes) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", exchange -> respond(routes, exchange));
    server.start();
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** A map of keys and values in turn. */
  public static Map<String, Object> object(Object... members) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < members.length; i += 2) {
      object.put((String) members[i], members[i + 1]);
    }
    return object;
  }

  /** The value as JSON. */
  public static String text(Object value) {
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(member -> Json.quote(member.getKey().toString()) + ":" + text(member.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    }
    if (value instanceof Collection<?> list) {
      return list.stream().map(JsonServer::text).collect(Collectors.joining(",", "[", "]"));
    }
    return value instanceof String string ? Json.quote(string) : String.valueOf(value);
  }

  private static Request read(HttpExchange exchange) throws IOException {
    Map<String, List<String>> query = new HashMap<>();
    for (String pair : Objects.toString(exchange.getRequestURI().getRawQuery(), "").split("&")) {
      String[] words = (URLDecoder.decode(pair, StandardCharsets.UTF_8) + "=").split("=", -1);
      query.computeIfAbsent(words[0], name -> new ArrayList<>()).add(words[1]);
    }
    return new Request(
        List.of(exchange.getRequestURI().getPath().substring(1).split("/")),
        query,
        new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8));
  }

  private static void respond(Routes routes, HttpExchange exchange) throws IOException {
    Object answer;
    int status;
    try {
      answer = routes.answer(read(exchange));
      status = answer == null ? 404 : 200;
    } catch (Exception failure) {
      answer = object("error", "500 Server Error", "errorMessage", failure.toString());
      status = 500;
    }
    byte[] body = text(answer).getBytes(StandardCharsets.UTF_8);
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }
}
