// What Java runs: streams, maps and regular expressions, from a cold start.
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

public class Rows {
    public static void main(String[] arguments) {
        for (int round = 0; round < 400; round++) {
            IntStream.range(0, 5000)
                    .mapToObj(n -> ("profile " + n).replaceAll("[aeiou]", ""))
                    .sorted()
                    .collect(Collectors.groupingBy(String::length, TreeMap::new, Collectors.toList()));
        }
    }
}
