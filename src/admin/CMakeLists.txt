throttle_module(admin throttle_library throttle_http PkgConfig::prometheus)
throttle_embed(throttle_admin page/index.html admin_page)
throttle_embed_bundle(throttle_admin page/dashboard.css admin_style)
throttle_embed_bundle(throttle_admin page/dashboard.js admin_script)
