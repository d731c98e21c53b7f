throttle_module(uring throttle_net PkgConfig::uring)
