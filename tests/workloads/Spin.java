// Says when its loop has been compiled, and runs it until it is ended.
public class Spin {
    static volatile long sink;

    static void work() {
        for (int i = 0; i < 10000; i++)
            sink = sink * 69069 + 1;
    }

    public static void main(String[] arguments) {
        for (long round = 0;; round++) {
            work();
            if (round == 20000)
                System.out.println("warm");
        }
    }
}
