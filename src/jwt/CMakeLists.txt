throttle_module(jwt throttle_base OpenSSL::Crypto PkgConfig::curl)
