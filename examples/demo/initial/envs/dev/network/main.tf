module "network" {
  source = "../../../modules/network"
  cidr   = "10.10.0.0/16"
  zones  = ["a"]
}

output "network_id" {
  value = module.network.id
}

output "subnets" {
  value = module.network.subnets
}
