throttle_tests(uring throttle_uring)
