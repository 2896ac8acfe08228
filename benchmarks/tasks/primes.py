def digit_sum(number):
    """The sum of the number's digits."""
    return sum(int(digit) for digit in str(number))


def is_palindrome(number):
    """Whether the number reads the same backwards."""
    return str(number) == str(number)[::-1]


def is_prime(number):
    """Whether the number is prime."""
    if number < 2:
        return False
    for divisor in range(2, number):
        if number % divisor == 0:
            return False
    return True


def gaps(numbers):
    """The differences between neighbours."""
    return [numbers[i + 1] - numbers[i] for i in range(len(numbers) - 1)]


# workload
def run(rng, size):
    found = [number for number in range(size * 650 + rng.randrange(9)) if is_prime(number)]
    return found, gaps(found), [*map(digit_sum, found[:20])], [*filter(is_palindrome, found[:60])]
