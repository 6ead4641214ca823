/** A first program to profile: about a second of counting primes and adding digits. */
public class hello {
    static boolean isPrime(int number) {
        for (int divisor = 2; divisor * divisor <= number; divisor++) {
            if (number % divisor == 0) {
                return false;
            }
        }
        return number > 1;
    }

    static int countPrimes(int limit) {
        int count = 0;
        for (int number = 0; number < limit; number++) {
            if (isPrime(number)) {
                count++;
            }
        }
        return count;
    }

    static long sumDigits(int limit) {
        long sum = 0;
        for (int number = 0; number < limit; number++) {
            for (char digit : Integer.toString(number).toCharArray()) {
                sum += digit - '0';
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        int limit = args.length > 0 ? Integer.parseInt(args[0]) : 4_000_000;
        System.out.println(countPrimes(limit) + " primes below " + limit + "; all digits add up to " + sumDigits(limit));
    }
}
