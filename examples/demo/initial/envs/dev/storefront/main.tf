variable "replicas" {
  type = number
}

module "storefront" {
  source   = "../../../modules/service"
  image    = "shop/storefront:2.4.0"
  replicas = var.replicas
}

output "url" {
  value = module.storefront.url
}
